#include "lp/problem/certificate.hpp"

#include <cmath>
#include <utility>

namespace lindep {

Solution unproven_sum_rule(const Scores& scores) {
  const Scores::Shape& shape = scores.shape();
  const Index size = shape.n_lines() * shape.width();
  const Index n_read = std::min(shape.n_sources, ceil_div(10'000'000, size));
  const double factor = static_cast<double>(shape.n_sources) / static_cast<double>(n_read);
  Solution solution{Vector(shape.n_classes * shape.n_sources, 1.0),
                    Vector(shape.n_classes * shape.n_samples),
                    0,
                    {}};
  Vector scratch(size);
  Vector lines(size);
  for (Index i = 0; i < n_read; ++i) {
    scores.read_by_sample(i * shape.n_sources / n_read, scratch.data(), lines.data());
    for (Index j = 0; j < shape.n_samples; ++j) {
      for (Index l = 0; l < shape.n_classes; ++l)
        solution.scores[l * shape.n_samples + j] += factor * lines[j * shape.width() + l];
    }
  }
  solution.report.objective = solution.report.gap = HUGE_VAL;
  solution.report.lower_bound = -HUGE_VAL;
  solution.report.status = Status::time_limit;
  return solution;
}

Certificate::Certificate(const Problem& problem, double tolerance, Team& team)
    : problem_(problem), tolerance_(tolerance) {
  const MergedSources& sources = problem.sources();
  const auto& [weights, duals] = problem.saddle().box;
  const Point plain = problem.sum_rule();
  const BestResponse rows = best_response(duals, plain.gradient[kDuals], team);
  best_ = {plain.value[kWeights], sources.plain_scores(), -rows.multipliers[0], {}};
  best_.report.objective = rows.value / problem.budget();
  // The sum rule is optimal if there is no other choice, or if nothing depends on the choice.
  const bool trivial =
      weights.lower == weights.upper || sources.size() <= 1 || sources.largest() == 0;
  best_.report.lower_bound = trivial ? best_.report.objective : -HUGE_VAL;
}

double Certificate::relative_gap(double objective) const {
  const double difference = objective - best_.report.lower_bound;
  return difference > 0 ? difference / problem_.gap_scale(objective) : 0;
}

void Certificate::consider(const Point& point, const DualityGap& gap, Vector scores,
                           Finisher origin, bool preferred) {
  Report& report = best_.report;
  report.lower_bound = std::max(report.lower_bound, -gap.best[kWeights].value / problem_.budget());
  const double objective = gap.best[kDuals].value / problem_.budget();
  if (objective < report.objective || (preferred && relative_gap(objective) <= tolerance_)) {
    report.objective = objective;
    report.finished_by = origin;
    best_.weights = point.value[kWeights];
    best_.scores = std::move(scores);
    best_.margin = -gap.best[kDuals].multipliers[0];
  }
}

Solution Certificate::solution(bool out_of_time) && {
  Report& report = best_.report;
  report.lower_bound = std::min(report.lower_bound, report.objective);
  report.gap = relative_gap(report.objective);
  report.converged = converged();
  const Status failure = out_of_time ? Status::time_limit : Status::stalled;
  report.status = report.converged ? Status::optimal : failure;

  const MergedSources& sources = problem_.sources();
  const Vector merged = std::exchange(best_.weights, {});
  for (Index l = 0; l < sources.shape().n_classes; ++l) {
    for (const Index k : sources.distinct_of()) {
      best_.weights.push_back(merged[l * sources.size() + k] / sources.copies()[k]);
    }
  }
  return std::move(best_);
}

}  // namespace lindep
