// Fitting the pool: two members for each view, two that read them all, and two for some shapes.
//
//     reads       metric     kernel             for
//     one view    focused    narrow Gaussian    a few relevant features among many
//     one view    broad      Cauchy             evidence that is spread over the features
//     all views   focused    Gaussian           views that make up for each other's errors
//     all views   broad      linear             few rows, and rows far from any other
//     ranks       learnt     Laplace            columns of unlike kinds, thresholds, interactions
//     strongest   sharpened  Gaussian           a few strong columns among thousands of weak ones
//
// A view's weight in the joint kernels is the share of the targets' variance that its own members
// explain on held-out rows, less what chance would. A weak view keeps a little if its class means
// differ. A view of noise is left out of them.
//
// With many rows, a pilot first fits and blends the members on a few hundred. Those that get little
// weight there get few centres.
#pragma once

#include "fit/kernels/pool_plan.hpp"

namespace lindep {

struct TrainedPool {
  Pool pool;  ///< Its temperatures are still 1.
  /// Each member's (samples, classes) scores; NaN where it has none.
  std::vector<Vector> held_out;
  Vector distances;  ///< By row of X, as in `Pool::distances`. NaN for all but a few hundred.
};

TrainedPool train_pool(const MatrixView& x, const Part& part, const PoolPlan& plan, Team& team);

}  // namespace lindep
