#include "lp/solver.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "lp/assemble.hpp"
#include "lp/knob.hpp"
#include "lp/refine.hpp"

namespace lindep {
namespace {

constexpr Index kMaxRounds = 50;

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

}  // namespace

double Solver::bytes_needed(const Scores::Shape& shape, double n_lines) {
  const auto n_classes = static_cast<double>(shape.n_classes);
  const auto n_variables = n_classes * static_cast<double>(shape.n_samples + shape.n_sources);
  const double sketch =
      shape.n_groups > 0 ? n_lines * (12 * n_classes + 4) : 1.2 * n_lines * n_classes;
  return sketch + 200 * n_variables;
}

Solver::Solver(const Scores& scores, Positions labels, Values costs, Route route, Team& team)
    : route_(std::move(route)),
      team_(team),
      sources_(scores, true, team),
      problem_(sources_, labels, costs),
      unreported_seconds_(created_.seconds()),
      point_(problem_.sum_rule()) {}

Solution Solver::solve(double nu, double max_deviation, double tolerance) {
  problem_.pose(nu, max_deviation);
  tolerance_ = tolerance;
  const Point plain = problem_.sum_rule();
  const BestResponse rows = best_response(problem_.saddle().box[kDuals], plain.pull[kDuals], team_);
  best_ = {plain.value[kWeights], sources_.plain_scores(), -rows.prices[0], {}};
  Report& report = best_.report;
  report.seconds.prepare = std::exchange(unreported_seconds_, 0);
  report.objective = rows.value / problem_.budget();
  // The sum rule is optimal if there is no other choice, or if nothing depends on the choice.
  const bool trivial = max_deviation == 0 || sources_.size() <= 1 || sources_.largest() == 0;
  report.lower_bound = trivial ? report.objective : -HUGE_VAL;
  if (!trivial) route_.whole ? solve_whole() : solve_by_stages();

  if (!trivial && sources_.mirrored()) {
    Point even = point_;
    even.value[kWeights] = best_.weights;
    for (Index k = 0, n = sources_.size(); k < n; ++k) {
      even.value[kWeights][k] = even.value[kWeights][n + k] =
          (best_.weights[k] + best_.weights[n + k]) / 2;
    }
    certify(even, true);
  }
  report.lower_bound = std::min(report.lower_bound, report.objective);
  report.gap = gap(report.objective);
  report.converged = converged();

  Solution solution = std::move(best_);
  const Vector merged = std::exchange(solution.weights, {});
  for (Index l = 0; l < sources_.shape().n_classes; ++l) {
    for (const Index k : sources_.distinct_of()) {
      solution.weights.push_back(merged[l * sources_.size() + k] / sources_.copies()[k]);
    }
  }
  return solution;
}

double Solver::gap(double objective) const {
  const double difference = objective - best_.report.lower_bound;
  return difference > 0 ? difference / problem_.gap_scale(objective) : 0;
}

// Stage 4. Any weights give an objective and any duals a bound, so the best of each is kept.
// Preferred weights need only be within the tolerance.
Regret Solver::certify(Point& point, bool preferred) {
  Report& report = best_.report;
  const Timed timed(report.seconds.certify);
  Vector scores = problem_.evaluate(point, team_);
  Regret regret(problem_.saddle(), point, team_);
  report.lower_bound =
      std::max(report.lower_bound, -regret.best[kWeights].value / problem_.budget());
  const double objective = regret.best[kDuals].value / problem_.budget();
  if (objective < report.objective || (preferred && gap(objective) <= tolerance_)) {
    report.objective = objective;
    best_.weights = point.value[kWeights];
    best_.scores = std::move(scores);
    best_.margin = -regret.best[kDuals].prices[0];
  }
  TRACE("regrets w %.3g u %.3g ", regret.best[0].value - dot(point.pull[0], point.value[0]),
        regret.best[1].value - dot(point.pull[1], point.value[1]));
  TRACE("certify: gap %.3g (point %.3g)\n", gap(report.objective),
        regret.total / problem_.budget() / problem_.gap_scale(objective));
  return regret;
}

void Solver::solve_whole() {
  Report& report = best_.report;
  const Selection all = problem_.everything();
  report.core_rows = ssize(all[kDuals]);
  report.core_weights = ssize(all[kWeights]);
  point_ = problem_.origin();
  bool solved = false;
  {
    const Timed timed(report.seconds.finish);
    team_.announce("finish", 0);
    solved = solve_directly(problem_, all, std::nullopt, route_.backend, point_, team_);
  }
  if (!solved && !team_.out_of_time())
    throw std::runtime_error("HiGHS could not solve the whole LP");
  certify(point_);
}

void Solver::solve_by_stages() {
  Report& report = best_.report;
  if (!screen_) {
    const Timed timed(report.seconds.prepare);
    screen_.emplace(problem_, team_);
  }
  {
    const Timed timed(report.seconds.screen);
    screen_->start(point_);
    screen_->run(point_, tolerance_, report.counts);
  }
  Regret regret = certify(point_);
  Selection selection;
  std::optional<Core> core;
  for (int fruitless = 0; !converged() && fruitless < 2 && !team_.out_of_time() &&
                          report.counts.rounds < knob("ROUNDS", kMaxRounds);
       ++report.counts.rounds) {
    {
      const Timed timed(report.seconds.refine);
      fruitless +=
          static_cast<int>(!widen(selection, screen_->core(point_, regret, core.has_value())));
      TRACE("refine %ld x %ld\n", ssize(selection[kDuals]), ssize(selection[kWeights]));
      core.reset();
      const double scale = problem_.budget() * problem_.gap_scale(report.objective);
      Refined refined = refine(problem_, screen_->saddle(), point_, regret, std::move(selection),
                               0.3 * tolerance_ * scale, team_);
      core = std::move(refined.core);
      selection = std::move(refined.selection);
      report.counts.refine_steps += refined.steps;
      TRACE("ended %ld x %ld\n", ssize(selection[kDuals]), ssize(selection[kWeights]));
      for (const Side side : kSides)
        scatter(core->point.value[side], selection[side], point_.value[side]);
      report.core_rows = ssize(selection[kDuals]);
      report.core_weights = ssize(selection[kWeights]);
    }
    regret = certify(point_, true);
  }
  if (core && !knob("NOFIN", 0) && route_.backend && !team_.out_of_time()) finish(*core, selection);
}

void Solver::finish(const Core& core, const Selection& selection) {
  Report& report = best_.report;
  const auto attempt = [&](const Selection& part, const std::optional<Basis>& basis, Point point) {
    {
      const Timed timed(report.seconds.finish);
      team_.announce("finish", 0);
      if (!solve_directly(problem_, part, basis, route_.backend, point, team_)) return;
    }
    report.core_rows = ssize(part[kDuals]);
    report.core_weights = ssize(part[kWeights]);
    TRACE("finish %ld x %ld\n", report.core_rows, report.core_weights);
    certify(point, true);
  };
  Crossover crossover(problem_, core, selection, point_, team_);
  if (!crossover.too_degenerate())
    attempt(crossover.selection, crossover.basis, std::move(crossover.point));
  // Where rounding stopped the interior-point method short, the simplex method gets its whole core.
  if (!converged()) attempt(selection, std::nullopt, point_);
}

}  // namespace lindep
