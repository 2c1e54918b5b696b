#include "lp/solver.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "lp/assemble.hpp"
#include "lp/refine.hpp"

namespace lindep {
namespace {

constexpr Index kMaxRounds = 30;
constexpr Index kMaxColdCore = 5'000'000;  // Rows times weights.
constexpr double kTargetShare = 0.3;       // Of the tolerance, for the core alone.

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
  // Beyond these, the LP no longer changes: no dual can reach its limit, or no weight.
  problem_.pose(std::max(nu, problem_.hard_margin_nu()),
                std::min(max_deviation, static_cast<double>(sources_.shape().n_sources)));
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
  return regret;
}

// Hands part of the LP to the back end, and keeps its answer if that is good.
bool Solver::finish(const Selection& selection, const std::optional<Basis>& basis, Point point) {
  Report& report = best_.report;
  {
    const Timed timed(report.seconds.finish);
    team_.announce("finish", 0);
    if (!solve_directly(problem_, selection, basis, route_.backend, point, team_)) return false;
  }
  certify(point, true);
  if (converged()) {
    note_core(selection);
    point_ = std::move(point);
  }
  return true;
}

void Solver::note_core(const Selection& selection) {
  best_.report.core_rows = ssize(selection[kDuals]);
  best_.report.core_weights = ssize(selection[kWeights]);
}

void Solver::solve_whole() {
  if (finish(problem_.everything(), std::nullopt, problem_.origin())) return;
  if (!team_.out_of_time()) throw std::runtime_error("HiGHS could not solve the whole LP");
  certify(point_);  // Any duals give a bound.
}

void Solver::solve_by_stages() {
  Report& report = best_.report;
  if (!screen_) {
    const Timed timed(report.seconds.prepare);
    screen_ = std::make_unique<Screen>(problem_, team_);
  }
  {
    const Timed timed(report.seconds.screen);
    screen_->run(point_, tolerance_, report.counts);
  }
  Regret regret = certify(point_);
  Selection selection;
  // The core only grows. One more round is tried on a core that has stopped growing.
  for (int repeats = 0;
       !converged() && !team_.out_of_time() && report.counts.rounds < kMaxRounds;) {
    const bool grew = widen(selection, screen_->core(point_, regret, report.counts.rounds > 0));
    if (!grew && ++repeats > 1) break;
    ++report.counts.rounds;
    if (refine_and_finish(regret, selection)) return;
    regret = certify(point_, true);
  }
  // Where rounding has stopped the interior-point method short, the simplex method gets its core.
  const Index size = ssize(selection[kDuals]) * ssize(selection[kWeights]);
  if (!converged() && route_.backend && !team_.out_of_time() && size > 0 && size <= kMaxColdCore) {
    finish(selection, std::nullopt, point_);
  }
}

// True if that ends at a certified vertex. If not, `point_` has the refined values.
bool Solver::refine_and_finish(const Regret& regret, Selection& selection) {
  Report& report = best_.report;
  std::optional<Crossover> crossover;
  {
    const Timed timed(report.seconds.refine);
    const double scale = problem_.budget() * problem_.gap_scale(report.objective);
    Refined refined = refine(problem_, screen_->watch(point_, regret, selection), point_, regret,
                             selection, kTargetShare * tolerance_ * scale, team_);
    report.counts.refine_steps += refined.steps;
    selection = std::move(refined.selection);
    note_core(selection);
    for (const Side side : kSides)
      scatter(refined.core.point.value[side], selection[side], point_.value[side]);
    if (!route_.backend || team_.out_of_time()) return false;
    crossover.emplace(problem_, refined.core, selection, point_, team_);
  }
  return !crossover->too_costly() &&
         finish(crossover->selection, crossover->basis, std::move(crossover->point)) && converged();
}

}  // namespace lindep
