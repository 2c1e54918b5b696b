// Stage 4: the best weights and the best bound that have been seen, which are the certificate.
#pragma once

#include "lindep/options.hpp"
#include "lp/problem.hpp"

namespace lindep {

struct Solution {
  Vector weights;  ///< Classes by sources.
  Vector scores;   ///< Of the training samples, classes by samples.
  double margin = 0;
  Report report;
};

class Incumbent {
 public:
  /// Starts with the sum rule. `problem` must outlive this.
  Incumbent(const Problem& problem, double tolerance, Team& team);

  /// Any weights give an objective and any duals a bound, so the best of each is kept. `point` has
  /// exact pulls and these `scores`. Preferred weights need only be within the tolerance.
  void consider(const Point& point, const Regret& regret, Vector scores, bool preferred);

  [[nodiscard]] double tolerance() const { return tolerance_; }
  [[nodiscard]] bool converged() const { return gap(best_.report.objective) <= tolerance_; }
  [[nodiscard]] const Vector& weights() const { return best_.weights; }  ///< Of distinct sources.
  [[nodiscard]] Report& report() { return best_.report; }

  /// With a weight for every copy of a source.
  [[nodiscard]] Solution solution() &&;

 private:
  [[nodiscard]] double gap(double objective) const;

  const Problem& problem_;
  double tolerance_;
  Solution best_;
};

}  // namespace lindep
