#include "lp/incumbent.hpp"

#include <cmath>
#include <utility>

namespace lindep {

Incumbent::Incumbent(const Problem& problem, double tolerance, Team& team)
    : problem_(problem), tolerance_(tolerance) {
  const Sources& sources = problem.sources();
  const auto& [weights, duals] = problem.saddle().box;
  const Point plain = problem.sum_rule();
  const BestResponse rows = best_response(duals, plain.pull[kDuals], team);
  best_ = {plain.value[kWeights], sources.plain_scores(), -rows.prices[0], {}};
  best_.report.objective = rows.value / problem.budget();
  // The sum rule is optimal if there is no other choice, or if nothing depends on the choice.
  const bool trivial =
      weights.lower == weights.upper || sources.size() <= 1 || sources.largest() == 0;
  best_.report.lower_bound = trivial ? best_.report.objective : -HUGE_VAL;
}

double Incumbent::gap(double objective) const {
  const double difference = objective - best_.report.lower_bound;
  return difference > 0 ? difference / problem_.gap_scale(objective) : 0;
}

void Incumbent::consider(const Point& point, const Regret& regret, Vector scores, bool preferred) {
  Report& report = best_.report;
  report.lower_bound =
      std::max(report.lower_bound, -regret.best[kWeights].value / problem_.budget());
  const double objective = regret.best[kDuals].value / problem_.budget();
  if (objective < report.objective || (preferred && gap(objective) <= tolerance_)) {
    report.objective = objective;
    best_.weights = point.value[kWeights];
    best_.scores = std::move(scores);
    best_.margin = -regret.best[kDuals].prices[0];
  }
}

Solution Incumbent::solution() && {
  Report& report = best_.report;
  report.lower_bound = std::min(report.lower_bound, report.objective);
  report.gap = gap(report.objective);
  report.converged = converged();

  const Sources& sources = problem_.sources();
  const Vector merged = std::exchange(best_.weights, {});
  for (Index l = 0; l < sources.shape().n_classes; ++l) {
    for (const Index k : sources.distinct_of()) {
      best_.weights.push_back(merged[l * sources.size() + k] / sources.copies()[k]);
    }
  }
  return std::move(best_);
}

}  // namespace lindep
