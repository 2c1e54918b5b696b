// The part of the duals' metric that is not diagonal.
//
// The rows that set one class against another, a bundle, all have much the same mean. So moving
// dual weight between bundles pulls on the weights far harder than moving it within one: B has a
// singular value per bundle that is 4 to 70 times its usual one, and those few would set the step
// size for all. Instead, a move that changes the bundles' sums by t counts as longer:
//
//     squared length = sum of change^2 / metric + t' C t,
//
// where C is the Gram matrix of the bundles' mean rows, relative to what is left of B without them.
// A projected step then has a price per bundle, which Newton's method finds.
#pragma once

#include "lp/saddle.hpp"
#include "numeric/dense.hpp"

namespace lindep {

class Coupling {
 public:
  /// `variances` has, for each class, the sum of its weights' metric times their scores' variance.
  /// A class's smallest bundles are merged until there are at most `max_bundles` in all. If the
  /// classes alone are more than that, there is no coupling.
  Coupling(const Saddle& saddle, const BothSides<Vector>& metric, const Vector& variances,
           Index max_bundles, Team& team);

  /// Like `ascend` on the duals' box, in the whole metric. Returns t' C t.
  double ascend(const Vector& x, const Vector& pull, double step, double& price, Vector& out);

 private:
  [[nodiscard]] Vector times(const Vector& sums) const;
  [[nodiscard]] Vector newton_step(const Vector& error, const Vector& mobility,
                                   double& price_shift);

  const Box& box_;
  const Vector& metric_;
  Team& team_;
  Indices bundle_;  // By row.
  Index n_ = 0;
  Vector matrix_;  // C.
  Cholesky factor_{0};
};

}  // namespace lindep
