#include "lp/solver.hpp"

#include <cmath>
#include <deque>
#include <numeric>
#include <utility>

#include "lp/finish.hpp"
#include "lp/refine.hpp"
#include "lp/screen.hpp"

namespace lindep {
namespace {

constexpr Index kMaxRounds = 30;
constexpr Index kMaxColdCore = 5'000'000;  // Rows times weights.
constexpr double kTargetShare = 0.3;       // Of the tolerance, for the core alone.
constexpr Index kMaxAbreast = 10;
constexpr Index kMaxVariablesAbreast = 500'000;

Index n_variables(const Scores::Shape& shape) {
  return shape.n_classes * (shape.n_samples + shape.n_sources);
}

Index n_abreast(const Scores::Shape& shape, Index n_settings) {
  return std::clamp<Index>(kMaxVariablesAbreast / n_variables(shape), 1,
                           std::min(n_settings, kMaxAbreast));
}

// Beyond these bounds the LP no longer changes: no dual can reach its limit, or no weight.
Setting bounded(Setting setting, Values costs, Index n_sources) {
  double cheapest = HUGE_VAL;
  for (const double cost : costs) cheapest = cost > 0 ? std::min(cheapest, cost) : cheapest;
  return {std::max(setting.nu, cheapest / std::reduce(costs.begin(), costs.end())),
          std::min(setting.max_deviation, static_cast<double>(n_sources))};
}

// Adds the time that it lives to a stage's total.
class Timed {
 public:
  explicit Timed(double& seconds) : seconds_(seconds) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() { seconds_ += clock_.seconds(); }

 private:
  double& seconds_;
  Stopwatch clock_;
};

// One setting on its way through the stages.
struct Job {
  Job(Problem posed, double tolerance, Team& team)
      : problem(std::move(posed)), best(problem, tolerance, team) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  [[nodiscard]] Report& report() { return best.report(); }

  void note_core(const Selection& selection) {
    report().core_rows = ssize(selection[kDuals]);
    report().core_weights = ssize(selection[kWeights]);
  }

  Problem problem;
  Incumbent best;
  Point point;
  Regret regret;  // Of the point that was last certified.
  Selection core;
  int repeats = 0;  // Of rounds on a core that had not grown.
  Point vertex;
  Selection vertex_core;
};

using Jobs = std::vector<Job*>;

class Solver {
 public:
  Solver(const Sources& sources, const Route& route, Team& team)
      : sources_(sources), route_(route), team_(team) {}

  void solve(const Jobs& jobs) {
    if (jobs.empty()) return;
    if (route_.whole) {
      for (Job* job : jobs) solve_whole(*job);
    } else {
      solve_by_stages(jobs);
    }
    if (sources_.mirrored()) even_out(jobs);
  }

 private:
  void solve_whole(Job& job) {
    job.point = job.problem.sum_rule();
    if (finish(job, job.problem.everything(), std::nullopt, job.problem.origin()))
      return certify_vertices({&job});
    if (!team_.out_of_time()) throw std::runtime_error("HiGHS could not solve the whole LP");
    certify({&job}, &Job::point, false);  // Any duals give a bound.
  }

  void solve_by_stages(const Jobs& jobs) {
    for (Index i = 0; i < ssize(jobs); ++i) screen(*jobs[i], i > 0 ? jobs[i - 1] : nullptr);
    certify(jobs, &Job::point, false);
    for (Jobs open = jobs;;) {
      std::erase_if(open, [&](Job* job) { return !widen_core(*job); });
      if (open.empty()) break;
      Jobs finished = open;
      std::erase_if(finished, [&](Job* job) { return !refine_and_finish(*job); });
      certify_vertices(finished);
      std::erase_if(open, [](Job* job) { return job->best.converged(); });
      certify(open, &Job::point, true);
    }
    // Where rounding has stopped the interior-point method short, the simplex method gets its core.
    for (Job* job : jobs) {
      const Index size = ssize(job->core[kDuals]) * ssize(job->core[kWeights]);
      if (job->best.converged() || !route_.backend || team_.out_of_time()) continue;
      if (size > 0 && size <= kMaxColdCore && finish(*job, job->core, std::nullopt, job->point))
        certify_vertices({job});
    }
    last_ = std::move(jobs.back()->point);
  }

  void screen(Job& job, const Job* previous) {
    if (!screen_) {
      const Timed timed(job.report().seconds.prepare);
      screen_ = std::make_unique<Screen>(sources_, team_);
      last_ = job.problem.sum_rule();
    }
    const Timed timed(job.report().seconds.screen);
    job.problem.attach(screen_->blocks());
    job.point = previous != nullptr ? Point(previous->point) : std::move(last_);
    screen_->run(job.problem, job.point, job.best.tolerance(), job.report().counts);
  }

  // False if the job is over. The core only grows, and gets one more round once it has stopped.
  bool widen_core(Job& job) {
    Index& rounds = job.report().counts.rounds;
    if (job.best.converged() || team_.out_of_time() || rounds == kMaxRounds) return false;
    const Timed timed(job.report().seconds.refine);
    const bool grew =
        widen(job.core, screen_->core(job.problem.saddle(), job.point, job.regret, rounds > 0));
    if (!grew && ++job.repeats > 1) return false;
    ++rounds;
    return true;
  }

  // Gives the job's point the refined values. True if there is a vertex too.
  bool refine_and_finish(Job& job) {
    Report& report = job.report();
    const Problem& problem = job.problem;
    std::optional<Crossover> crossover;
    {
      const Timed timed(report.seconds.refine);
      const double scale = problem.budget() * problem.gap_scale(report.objective);
      Refined refined = refine(
          problem, screen_->watch(problem.saddle(), job.point, job.regret, job.core), job.point,
          job.regret, job.core, kTargetShare * job.best.tolerance() * scale, team_);
      report.counts.refine_steps += refined.steps;
      job.core = std::move(refined.selection);
      job.note_core(job.core);
      for (const Side side : kSides)
        scatter(refined.core.point.value[side], job.core[side], job.point.value[side]);
      if (!route_.backend || !route_.vertex || team_.out_of_time()) return false;
      crossover.emplace(problem, refined.core, job.core, job.point, team_);
    }
    return !crossover->too_costly() &&
           finish(job, crossover->selection, crossover->basis, std::move(crossover->point));
  }

  // Hands part of the LP to the back end. True if that gives the job a vertex.
  bool finish(Job& job, const Selection& selection, const std::optional<Basis>& basis, Point from) {
    const Timed timed(job.report().seconds.finish);
    team_.announce("finish", 0);
    job.vertex = std::move(from);
    job.vertex_core = selection;
    return solve_directly(job.problem, selection, basis, route_.backend, job.vertex, team_);
  }

  void certify_vertices(const Jobs& jobs) {
    certify(jobs, &Job::vertex, true);
    for (Job* job : jobs) {
      if (!job->best.converged()) continue;
      job->note_core(job->vertex_core);
      job->point = std::move(job->vertex);
    }
  }

  // Only the sum of two mirrored classes' weights matters, so they get half each.
  void even_out(const Jobs& jobs) {
    for (Job* job : jobs) {
      const Vector& weights = job->best.weights();
      job->vertex = job->problem.origin();
      Vector& even = job->vertex.value[kWeights];
      for (Index k = 0, n = sources_.size(); k < n; ++k)
        even[k] = even[n + k] = (weights[k] + weights[n + k]) / 2;
    }
    certify(jobs, &Job::vertex, true);
  }

  void certify(const Jobs& jobs, Point Job::* point, bool preferred) {
    if (jobs.empty()) return;
    const Stopwatch clock;
    std::vector<Sources::Factors> factors;
    for (Job* job : jobs) factors.push_back(job->problem.factors(job->*point));
    std::vector<Sources::Products> products = sources_.evaluate(std::move(factors), team_);
    for (Index i = 0; i < ssize(jobs); ++i) {
      Job& job = *jobs[i];
      job.problem.set_pulls(job.*point, std::move(products[i].gains), products[i].scores);
      job.regret = Regret(job.problem.saddle(), job.*point, team_);
      job.best.consider(job.*point, job.regret, std::move(products[i].scores), preferred);
    }
    for (Job* job : jobs)
      job->report().seconds.certify += clock.seconds() / static_cast<double>(jobs.size());
  }

  const Sources& sources_;
  const Route& route_;
  Team& team_;
  std::unique_ptr<Screen> screen_;  // Made when it is first needed.
  Point last_;                      // Where the jobs before these ended.
};

}  // namespace

double solving_bytes(const Scores::Shape& shape, double n_lines, Index n_settings) {
  const auto n_classes = static_cast<double>(shape.n_classes);
  const double sketch =
      shape.n_groups > 0 ? n_lines * (12 * n_classes + 4) : 1.2 * n_lines * n_classes;
  return sketch + 200 * static_cast<double>(n_variables(shape) * n_abreast(shape, n_settings));
}

std::vector<Solution> solve_path(const Scores& scores, Positions labels, Values costs,
                                 std::span<const Setting> path, double tolerance,
                                 const Route& route, Team& team) {
  const Stopwatch clock;
  const Sources sources(scores, true, team);
  const double preparing = clock.seconds();
  Solver solver(sources, route, team);
  std::vector<Solution> solutions;
  while (!path.empty()) {
    std::deque<Job> jobs;
    Jobs open;
    for (const Setting setting : path.first(n_abreast(scores.shape(), ssize(path)))) {
      Job& job = jobs.emplace_back(
          Problem(sources, labels, costs, bounded(setting, costs, scores.shape().n_sources)),
          tolerance, team);
      if (!job.best.converged()) open.push_back(&job);
    }
    solver.solve(open);
    for (Job& job : jobs) solutions.push_back(std::move(job.best).solution());
    path = path.subspan(jobs.size());
  }
  solutions.front().report.seconds.prepare += preparing;
  return solutions;
}

}  // namespace lindep
