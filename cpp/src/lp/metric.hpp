// How far each variable moves in a first-order step, relative to the others.
//
// A weight moves less the more its scores vary, and a dual in proportion to its range. On top of
// that comes a balance between the two sides. PDLP keeps one for the whole LP; here each class has
// its own, because a class that is easy to tell apart has tiny duals, and its weights would hardly
// move.
#pragma once

#include "lp/problem.hpp"
#include "lp/sketch.hpp"

namespace lindep {

class Metric {
 public:
  Metric(const Problem& problem, const Sketch& sketch);

  /// How much each weight's pull responds to the duals, about 1 on average.
  [[nodiscard]] const Vector& sensitivities() const { return sensitivities_; }

  /// A step size that is safe to try first.
  [[nodiscard]] double first_step() const { return first_step_; }

  /// Forgets the balances, for the problem as it is now posed.
  void reset();

  /// The step of each selected variable; `part` is the game on that selection.
  [[nodiscard]] BothSides<Vector> of(const Saddle& part, const Selection& selection) const;

  /// Shifts each class's balance towards the side that has travelled further, as measured in
  /// `metric`.
  void rebalance(const Saddle& part, const BothSides<Vector>& metric, const Point& from,
                 const Point& to);

 private:
  const Problem& problem_;
  Vector sensitivities_;
  double first_step_ = 0;
  Vector balances_;
};

}  // namespace lindep
