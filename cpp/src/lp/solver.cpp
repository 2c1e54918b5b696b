#include "lp/solver.hpp"

#include <cmath>
#include <deque>
#include <numeric>
#include <utility>

#include "lp/finish/finish.hpp"
#include "lp/log.hpp"
#include "lp/refine/refine.hpp"
#include "lp/screen/cost.hpp"
#include "lp/sift/sift.hpp"

namespace lindep {
namespace {

Index n_variables(const Scores::Shape& shape) {
  return shape.n_classes * (shape.n_samples + shape.n_sources);
}

Index batch_size(const Scores::Shape& shape, Index n_settings) {
  return std::clamp<Index>(kTuning.solver.max_batch_variables / n_variables(shape), 1,
                           std::min(n_settings, kTuning.solver.max_batch));
}

// The points of a job that can be certified.
enum class Candidate : std::uint8_t { screened, refined, vertex, symmetrised };

// One setting on its way through the stages.
struct Job {
  Job(Problem posed, double tolerance, Team& team)
      : problem(std::move(posed)), certificate(problem, tolerance, team) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  [[nodiscard]] Report& report() { return certificate.report(); }

  [[nodiscard]] Point& at(Candidate candidate) {
    return candidate <= Candidate::refined ? point : vertex;
  }

  void report_working_set(const Selection& selection) {
    report().core_rows = ssize(selection[kDuals]);
    report().core_weights = ssize(selection[kWeights]);
  }

  Problem problem;
  Certificate certificate;
  Point point;
  DualityGap gap;  // Of the point that was last certified.
  Selection working_set;
  int repeats = 0;  // Of rounds on a working set that had not grown.
  Point vertex;
  Selection vertex_working_set;
  // When sifting, the weights that were last certified and their scores. Few of them change after
  // the first round, and a pass skips the sources that have no change.
  Vector scored, scores;
};

using Jobs = std::vector<Job*>;

class Solver {
 public:
  Solver(const MergedSources& sources, const Route& route, Team& team)
      : sources_(sources), route_(route), team_(team) {}

  void solve(const Jobs& jobs) {
    if (jobs.empty()) return;
    if (route_.whole) {
      for (Job* job : jobs) solve_whole(*job);
    } else {
      solve_by_stages(jobs);
    }
    if (sources_.mirrored()) symmetrise(jobs);
  }

 private:
  void solve_by_stages(const Jobs& jobs) {
    if (!screen_) prepare(*jobs.front());
    if (sifts()) {
      for (Job* job : jobs) sift(*job);
    } else {
      for (Index i = 0; i < ssize(jobs); ++i) screen(*jobs[i], i > 0 ? jobs[i - 1] : nullptr);
      certify(jobs, Candidate::screened);
    }
    for (Jobs open = jobs;;) {
      std::erase_if(open, [&](Job* job) { return !grow_working_set(*job); });
      if (open.empty()) break;
      Jobs finished = open;
      std::erase_if(finished, [&](Job* job) { return !refine_and_finish(*job); });
      certify_vertices(finished);
      std::erase_if(open, [](Job* job) { return job->certificate.converged(); });
      certify(open, Candidate::refined);
    }
    for (Job* job : jobs) finish_if_stalled(*job);
    last_ = std::move(jobs.back()->point);
  }

  void solve_whole(Job& job) {
    job.point = job.problem.sum_rule();
    if (finish(job, job.problem.everything(), std::nullopt, job.problem.origin()))
      return certify_vertices({&job});
    if (!team_.out_of_time()) throw std::runtime_error("HiGHS could not solve the whole LP");
    certify({&job}, Candidate::screened);  // Any duals give a bound.
    job.report().finished_by = Finisher::sum_rule;
  }

  [[nodiscard]] bool sifts() const { return sample_size(sources_.shape(), sources_.size()) > 0; }

  [[nodiscard]] bool long_fit() const {
    return exact_pass_cost(sources_) > kTuning.finish.long_pass;
  }

  [[nodiscard]] bool requires_vertex() const { return route_.at_any_cost && route_.vertex; }

  void prepare(Job& first) {
    const Timed timed(first.report().seconds.prepare);
    screen_.emplace(sources_, team_);
    if (sifts()) return;
    quantized_ = quantize(sources_, team_);
    last_ = first.problem.sum_rule();
  }

  void sift(Job& job) {
    Report& report = job.report();
    Sifter sifter(job.problem, screen_.value(), team_);
    {
      const Timed timed(report.seconds.screen);
      job.point = sifter.estimate(report.counts);
    }
    {
      const Timed timed(report.seconds.certify);
      judge(job, Candidate::screened, job.problem.update_gradient(kDuals, job.point, team_));
    }
    const auto improve = [&] {
      const Timed timed(report.seconds.screen);
      return sifter.improve(job.point, job.gap, job.certificate.tolerance(), report.counts);
    };
    while (!job.certificate.converged() && !team_.out_of_time() && improve())
      certify({&job}, Candidate::screened);
  }

  void screen(Job& job, const Job* previous) {
    const Timed timed(job.report().seconds.screen);
    job.problem.attach(quantized_);
    job.point = previous != nullptr ? Point(previous->point) : std::move(last_);
    screen_.value().run(job.problem, job.point, job.certificate.tolerance(), job.report().counts);
  }

  // False if the job is over. A working set that has stopped growing gets one more round.
  bool grow_working_set(Job& job) {
    Index& rounds = job.report().counts.rounds;
    const bool lacks_vertex =
        (requires_vertex() || (route_.vertex && route_.backend && long_fit())) && rounds == 0;
    if ((job.certificate.converged() && !lacks_vertex) || team_.out_of_time() ||
        rounds == kTuning.solver.max_rounds)
      return false;
    const Timed timed(job.report().seconds.refine);
    const auto& rules = rounds > 0 ? kTuning.working_set.refine_again : kTuning.working_set.refine;
    const bool grew = extend(job.working_set, screen_.value().working_set(
                                                  job.problem.saddle(), job.point, job.gap, rules));
    if (!grew && ++job.repeats > 1) return false;
    ++rounds;
    return true;
  }

  // It follows the rows that are anywhere near the working set, and every quantised weight.
  [[nodiscard]] StepGuard step_guard(const Job& job) const {
    const Saddle& whole = job.problem.saddle();
    const auto& rules = kTuning.working_set;
    Selection guarded{
        sifts() ? choose_working_set(kWeights, whole, job.point, job.gap,
                                     screen_.value().sensitivities(), rules.guard_weights, team_)
                : up_to(whole.box[kWeights].size()),
        choose_working_set(kDuals, whole, job.point, job.gap, {}, rules.guard, team_)};
    extend(guarded, job.working_set);
    return {restrict_quantized(whole, job.point, guarded, sources_, team_), guarded, team_};
  }

  // Gives the job's point the refined values. True if there is a vertex too.
  bool refine_and_finish(Job& job) {
    Report& report = job.report();
    const Problem& problem = job.problem;
    std::optional<Crossover> crossover;
    {
      const Timed timed(report.seconds.refine);
      const double scale = problem.budget() * problem.gap_scale(report.objective);
      const bool may_finish = long_fit() && static_cast<double>(job.working_set[kDuals].size()) <
                                                1.5 * finish_allowance(exact_pass_cost(sources_)) *
                                                    kTuning.finish.max_weights_beside_pass;
      const bool sharpen = route_.backend && route_.vertex && (route_.at_any_cost || may_finish);
      const double share = sharpen ? kTuning.finish.tolerance : kTuning.solver.subproblem_tolerance;
      const double target = share * job.certificate.tolerance() * scale;
      Refined refined =
          refine(problem, step_guard(job), job.point, job.gap, job.working_set, target, team_);
      report.counts.refine_steps += refined.steps;
      job.working_set = std::move(refined.selection);
      job.report_working_set(job.working_set);
      for (const Side side : kSides)
        scatter(refined.subproblem.point.value[side], job.working_set[side], job.point.value[side]);
      if (!route_.backend || !route_.vertex || team_.out_of_time()) return false;
      crossover.emplace(problem, refined.subproblem, job.working_set, job.point, team_);
    }
    return (route_.at_any_cost || !crossover->too_costly(exact_pass_cost(sources_))) &&
           finish(job, crossover->selection, crossover->basis, std::move(crossover->point));
  }

  // Where rounding has stopped the interior-point method, or crossover has missed a vertex that was
  // asked for, the simplex method gets the whole working set.
  void finish_if_stalled(Job& job) {
    const bool lacks_vertex = requires_vertex() && job.report().finished_by != Finisher::highs;
    if (job.certificate.converged() && !lacks_vertex) return;
    if (!route_.backend || team_.out_of_time()) return;
    const Index size = ssize(job.working_set[kDuals]) * ssize(job.working_set[kWeights]);
    if (size == 0 || size > kTuning.solver.max_cold_simplex) return;
    if (finish(job, job.working_set, std::nullopt, job.point)) certify_vertices({&job});
  }

  // Hands part of the LP to the back end. True if that gives the job a vertex.
  bool finish(Job& job, const Selection& selection, const std::optional<Basis>& basis, Point from) {
    const Timed timed(job.report().seconds.finish);
    team_.announce("finish", 0);
    job.vertex = std::move(from);
    job.vertex_working_set = selection;
    const bool solved = solve_directly(job.problem.subproblem(job.vertex, selection, team_),
                                       selection, sources_.largest(), job.problem.budget(), basis,
                                       route_.backend, job.vertex, team_);
    log_step(team_, {"finish",
                     job.report().counts.rounds,
                     {ssize(selection[kWeights]), ssize(selection[kDuals])},
                     NAN,
                     NAN,
                     NAN});
    return solved;
  }

  void certify_vertices(const Jobs& jobs) {
    certify(jobs, Candidate::vertex);
    for (Job* job : jobs) {
      if (!job->certificate.converged()) continue;
      job->report_working_set(job->vertex_working_set);
      job->point = std::move(job->vertex);
    }
  }

  // Only the sum of two mirrored classes' weights matters, so they get half each.
  void symmetrise(const Jobs& jobs) {
    for (Job* job : jobs) {
      const Vector& weights = job->certificate.weights();
      job->vertex = job->problem.origin();
      Vector& even = job->vertex.value[kWeights];
      for (Index k = 0, n = sources_.size(); k < n; ++k)
        even[k] = even[n + k] = (weights[k] + weights[n + k]) / 2;
    }
    certify(jobs, Candidate::symmetrised);
  }

  // Computes exact gradients for all the jobs in one pass, and updates their certificates.
  void certify(const Jobs& jobs, Candidate candidate) {
    if (jobs.empty()) return;
    const Stopwatch clock;

    std::vector<MergedSources::Factors> factors;
    for (Job* job : jobs) {
      factors.push_back(job->problem.factors(job->at(candidate)));
      add_scaled(-1, job->scored.data(), factors.back().weights.data(), ssize(job->scored));
    }
    std::vector<MergedSources::Products> products = sources_.evaluate(std::move(factors), team_);
    for (Index i = 0; i < ssize(jobs); ++i) {
      auto& [scores, weight_gradient] = products[i];
      add_scaled(1, jobs[i]->scores.data(), scores.data(), ssize(jobs[i]->scores));
      jobs[i]->problem.set_gradients(jobs[i]->at(candidate), std::move(weight_gradient), scores);
      judge(*jobs[i], candidate, std::move(scores));
    }
    for (Job* job : jobs)
      job->report().seconds.certify += clock.seconds() / static_cast<double>(jobs.size());
  }

  // The candidate has exact gradients, and these scores.
  void judge(Job& job, Candidate candidate, Vector scores) {
    const Report& report = job.report();
    Finisher origin = candidate == Candidate::vertex ? Finisher::highs : Finisher::interior_point;
    if (candidate == Candidate::symmetrised) origin = report.finished_by;
    if (sifts()) {
      job.scored = job.at(candidate).value[kWeights];
      job.scores = scores;
    }
    job.gap = DualityGap(job.problem.saddle(), job.at(candidate), team_);
    job.certificate.consider(job.at(candidate), job.gap, std::move(scores), origin,
                             candidate != Candidate::screened);
    const auto& [weights, duals] = job.problem.saddle().box;
    log_step(team_, {"certify",
                     report.counts.rounds,
                     {weights.size(), duals.size()},
                     report.lower_bound,
                     report.objective,
                     job.certificate.relative_gap()});
  }

  const MergedSources& sources_;
  const Route& route_;
  Team& team_;
  std::optional<Screen> screen_;  // Made when it is first needed.
  Saddle::Blocks quantized_;      // All the scores, unless there are so many sources that it sifts.
  Point last_;                    // Where the batch before this one ended.
};

}  // namespace

double solving_bytes(const Scores::Shape& shape, double n_lines, Index n_settings) {
  const auto n_classes = static_cast<double>(shape.n_classes);
  const auto sampled = static_cast<double>(sample_size(shape, shape.n_sources) * shape.n_samples);
  // Sifting's candidates take less than a byte for each line. They are checked when they are known.
  double quantized =
      sampled > 0 ? std::max(sampled * n_classes, n_lines) : 1.2 * n_lines * n_classes;
  if (shape.n_groups > 0) quantized = n_lines * (12 * n_classes + 12);
  return quantized + 200 * static_cast<double>(n_variables(shape) * batch_size(shape, n_settings));
}

std::vector<Solution> solve_path(const Scores& scores, Positions labels, Values costs,
                                 std::span<const Setting> path, double tolerance,
                                 const Route& route, Team& team) {
  const Stopwatch clock;
  std::optional<MergedSources> merged;
  if (!team.attempt([&] { merged.emplace(scores, true, team); }))
    return std::vector(path.size(), unproven_sum_rule(scores));
  const MergedSources& sources = merged.value();
  const double preparing = clock.seconds();

  const Scores::Shape& shape = scores.shape();
  log_start(team, sources.size() * shape.n_classes, shape.n_samples * (shape.n_classes - 1));
  Solver solver(sources, route, team);
  std::vector<Solution> solutions;
  for (bool in_time = true; !path.empty();) {
    std::deque<Job> jobs;
    Jobs open;
    for (const Setting setting : path.first(batch_size(shape, ssize(path)))) {
      Job& job = jobs.emplace_back(
          Problem(sources, labels, costs, bounded(setting, costs, shape.n_sources)), tolerance,
          team);
      if (!job.certificate.converged()) open.push_back(&job);
    }
    // The last point is of no use without a certificate, which takes about as long as all this did.
    const double start_up = clock.seconds();
    if (solutions.empty() && start_up > kTuning.solver.slow_start_seconds)
      team.reserve(2 * start_up);
    in_time = in_time && team.attempt([&] { solver.solve(open); });
    for (Job& job : jobs) {
      solutions.push_back(std::move(job.certificate).solution(team.out_of_time()));
      log_end(team, solutions.back().report);
    }
    path = path.subspan(jobs.size());
  }
  team.reserve(0);
  solutions.front().report.seconds.prepare += preparing;
  return solutions;
}

}  // namespace lindep
