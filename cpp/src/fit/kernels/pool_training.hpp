// Fitting the pool: two members for each view, and two that read them all.
//
//     reads       metric     kernel             for
//     one view    focused    narrow Gaussian    a few relevant features among many
//     one view    broad      Cauchy             evidence that is spread over the features
//     all views   focused    Gaussian           views that make up for each other's errors
//     all views   broad      linear             few rows, and rows far from any other
//
// A view's weight in the joint kernels is the share of the targets' variance that its own members
// explain on held-out rows, less what chance would. A weak view keeps a little if its class means
// differ. A view of noise is left out of them.
#pragma once

#include "fit/kernels/hold_outs.hpp"
#include "fit/kernels/scaling.hpp"
#include "model/kernels/pool.hpp"

namespace lindep {

struct PoolOptions {
  std::vector<Indices> views;        ///< The columns of each. They may overlap.
  std::vector<bool> is_categorical;  ///< By column: whether it holds the codes of levels.
  Positions groups;                  ///< One number for each row of X, or none.
  std::span<const Split> splits;  ///< If there are any, they replace leaving out each row or group.
  Index max_centres = 0;          ///< Automatic if zero.
};

/// What one pass over the rows tells of the work to come.
struct PoolPlan {
  Samples samples;  ///< In the order in which they become centres.
  Index n_centres;
  std::vector<EmbeddingPlan> views{};
  double kept_bytes = 0;
  double working_bytes = 0;
};

/// `x` has been checked, and is stored by rows.
PoolPlan plan_pool(const MatrixView& x, const Samples& samples, const PoolOptions& options,
                   Team& team);

/// In proportion to the time that so many of the plan's rows would take.
double pool_operations(const PoolPlan& plan, Index n_rows);

struct TrainedPool {
  Pool pool;  ///< Its temperatures are still 1.

  /// Each member's (rows of X, classes) scores; NaN for a row that it has none for.
  std::vector<Vector> held_out;
};

TrainedPool train_pool(const MatrixView& x, const PoolPlan& plan, const PoolOptions& options,
                       Team& team);

}  // namespace lindep
