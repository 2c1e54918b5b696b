// How far each variable moves in a first-order step, relative to the others.
//
// A weight moves less the more its scores vary, a dual in proportion to its range, and either one
// less when it is near a limit. On top of that comes a balance between the two sides. PDLP keeps
// one for the whole LP; here each class has its own, because a class that is easy to tell apart has
// tiny duals, and its weights would hardly move.
#pragma once

#include "lp/sketch.hpp"

namespace lindep {

class Metric {
 public:
  Metric(const Sources& sources, const Sketch& sketch);

  /// How much each weight's pull responds to the duals, about 1 on average.
  [[nodiscard]] const Vector& sensitivities() const { return sensitivities_; }

  /// A step size to try first.
  [[nodiscard]] double first_step() const { return first_step_; }

  /// Forgets the balances, for a problem whose duals add up to `budget`. From a `cold` start the
  /// duals are far off, and the first rounds favour them.
  void reset(double budget, bool cold);

  /// The step of each variable of `restriction`, the game on `selection`.
  [[nodiscard]] BothSides<Vector> of(const Restriction& restriction,
                                     const Selection& selection) const;

  /// For each class of `part`, the sum of its weights' `metric` times their scores' variance.
  [[nodiscard]] Vector variances(const Saddle& part, const Selection& selection,
                                 const Vector& metric) const;

  /// Shifts each class's balance towards the side that has travelled further, as measured in
  /// `metric`.
  void rebalance(const Saddle& part, const BothSides<Vector>& metric, const Point& from,
                 const Point& to);

 private:
  const Sources& sources_;
  const Vector& spreads_;
  Vector sensitivities_;
  double first_step_ = 0;
  Vector balances_;
  double tilt_ = 1;  // A factor on all of them.
};

}  // namespace lindep
