// The whole LP for one choice of nu and max_deviation, and the certificate of a point of it.
#pragma once

#include "base/samples.hpp"
#include "lp/core.hpp"

namespace lindep {

class Problem {
 public:
  /// A sample's slack costs its entry of `costs`, relative to the others.
  Problem(const Sources& sources, Positions labels, Values costs);

  /// Sets the boxes.
  void pose(double nu, double max_deviation);

  [[nodiscard]] const Sources& sources() const { return sources_; }
  [[nodiscard]] const Saddle& saddle() const { return saddle_; }  ///< Without blocks.
  [[nodiscard]] double budget() const { return saddle_.box[kDuals].totals[0]; }

  /// The nu at and below which no row pays for a slack.
  [[nodiscard]] double hard_margin_nu() const;

  /// All zeros: not feasible, but a place from which nothing is frozen.
  [[nodiscard]] Point origin() const;

  /// The weights of the sum rule, and the duals' pull under them.
  [[nodiscard]] Point sum_rule() const;

  /// Makes the values feasible and computes their pulls in double precision, in one pass over the
  /// tensor. Returns the class scores, classes by samples.
  Vector evaluate(Point& point, Team& team) const;

  [[nodiscard]] Core core(const Point& at, const Selection& selection, Team& team,
                          const Core* smaller = nullptr) const {
    return {{saddle_, at, selection}, sources_, team, smaller};
  }

  [[nodiscard]] Selection everything() const;

  /// What a gap is relative to, when the objective is `objective`.
  [[nodiscard]] double gap_scale(double objective) const {
    return std::max(std::abs(objective), least_scale_);
  }

 private:
  [[nodiscard]] Vector pull_on_duals(const Vector& scores) const;

  const Sources& sources_;
  Saddle saddle_;
  double least_scale_ = 0;
};

}  // namespace lindep
