// The proof of optimality: the best weights and the best lower bound that have been seen.
//
// For any feasible w and u of saddle.hpp, weak duality gives
//
//     - max over w' of u . B w'   <=   budget * optimum   <=   - min over u' of u' . B w
//
// and either side is a best response to a gradient. The gradients come from a pass over all the
// scores in double precision, so the proof depends on no working set, quantisation or outside
// solver.
#pragma once

#include "lindep/options.hpp"
#include "lp/problem/problem.hpp"

namespace lindep {

struct Solution {
  Vector weights;  ///< Classes by sources.
  Vector scores;   ///< Of the training samples, classes by samples.
  double margin = 0;
  Report report;
};

/// For a fit that has no time for even one pass over the tensor. It has no bounds, and its scores
/// are estimated from a few of the sources.
Solution unproven_sum_rule(const Scores& scores);

class Certificate {
 public:
  /// Starts with the sum rule. `problem` must outlive this.
  Certificate(const Problem& problem, double tolerance, Team& team);

  /// Keeps the point's bound and its weights, each if it is the best so far. `point` has exact
  /// gradients and these `scores`. Preferred weights need only be within the tolerance.
  void consider(const Point& point, const DualityGap& gap, Vector scores, Finisher origin,
                bool preferred);

  [[nodiscard]] double tolerance() const { return tolerance_; }
  [[nodiscard]] double relative_gap() const { return relative_gap(best_.report.objective); }
  [[nodiscard]] bool converged() const { return relative_gap() <= tolerance_; }
  [[nodiscard]] const Vector& weights() const { return best_.weights; }  ///< Of distinct sources.
  [[nodiscard]] Report& report() { return best_.report; }

  /// With a weight for every copy of a source.
  [[nodiscard]] Solution solution(bool out_of_time) &&;

 private:
  [[nodiscard]] double relative_gap(double objective) const;

  const Problem& problem_;
  double tolerance_;
  Solution best_;
};

}  // namespace lindep
