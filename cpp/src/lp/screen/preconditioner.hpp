// A low-rank correction to the duals' diagonal scaling, like the coarse level of a two-level
// preconditioner.
//
// The rows that set one class against another, called an aggregate, all have much the same mean. So
// B has one singular value per aggregate that is 4 to 70 times its usual one, and those few would
// set the step size for all. Instead, a move d that changes the aggregates' sums by t has the size
//
//     |d|^2 = sum of d^2 / scaling + t' C t,
//
// where C is the Gram matrix of the aggregates' mean rows, over the squared norm of B without them.
// Projecting in this norm takes a multiplier per aggregate, which a semismooth Newton method finds.
//
// Shapes: C is square, with at most L (L - 1) rows.
#pragma once

#include "linalg/dense.hpp"
#include "lp/problem/saddle.hpp"

namespace lindep {

class DualPreconditioner {
 public:
  /// `variances` has, for each class, the sum of its weights' scaling times their scores' variance.
  /// A class's smallest aggregates are merged until there are at most `max_aggregates` in all. If
  /// the classes alone are more than that, C is zero.
  DualPreconditioner(const Saddle& saddle, const BothSides<Vector>& scaling,
                     const Vector& variances, Index max_aggregates, Team& team);

  /// Like `ascend` on the duals' box, in the norm above. Returns t' C t.
  double ascend(const Vector& x, const Vector& gradient, double step, double& multiplier,
                Vector& out);

 private:
  [[nodiscard]] Vector times(const Vector& sums) const;
  [[nodiscard]] Vector newton_step(const Vector& error, const Vector& free_scaling,
                                   double& multiplier_shift);

  const Box& box_;
  const Vector& scaling_;
  Team& team_;
  Indices aggregate_;  // By row.
  Index n_ = 0;
  Vector matrix_;  // The matrix C of this file's opening comment.
  Cholesky factor_{0};
};

}  // namespace lindep
