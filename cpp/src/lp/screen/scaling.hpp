// PDHG's diagonal preconditioner: how far each variable steps, relative to the others.
//
// A weight steps less the more its scores vary, a dual in proportion to its range, and either one
// less when it is near a bound (compare Pock and Chambolle, "Diagonal preconditioning for first
// order primal-dual algorithms", 2011). A primal weight then trades one side's steps against the
// other's. PDLP has one for the whole LP. Here each class has its own, because a class that is easy
// to tell apart has tiny duals, and its weights would hardly move.
#pragma once

#include "lp/problem/problem.hpp"

namespace lindep {

class DiagonalScaling {
 public:
  explicit DiagonalScaling(const MergedSources& sources);

  /// How much each weight's gradient responds to the duals, about 1 on average.
  [[nodiscard]] const Vector& sensitivities() const { return sensitivities_; }

  /// A step size to try first.
  [[nodiscard]] double first_step() const { return first_step_; }

  /// Resets the primal weights. From a `cold` start the duals are far off, and the first rounds
  /// favour them.
  void reset(const Problem& problem, bool cold);

  /// The step of each variable of `restriction`, whose weights have these `numbers` in the whole
  /// LP.
  [[nodiscard]] BothSides<Vector> of(const Restriction& restriction, const Indices& numbers) const;

  /// For each class of `part`, the sum of its weights' `scaling` times their scores' variance.
  [[nodiscard]] Vector variances(const Saddle& part, const Indices& numbers,
                                 const Vector& scaling) const;

  /// Moves each class's primal weight towards the side that has moved further, in scaled norms.
  void update_primal_weights(const Saddle& part, const BothSides<Vector>& scaling,
                             const Point& from, const Point& to);

 private:
  const MergedSources& sources_;
  const Vector& spreads_;
  Vector sensitivities_;
  double first_step_ = 0;
  double unit_range_ = 0;  // Of the weight of a source that stands for itself alone.
  Vector primal_weights_;
  double warm_up_ = 1;  // A factor on all of them, which grows to 1.
};

}  // namespace lindep
