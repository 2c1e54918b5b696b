// Fitting the pool: two members for each view, two that read them all, and one for tables.
//
//     reads       metric     kernel             for
//     one view    focused    narrow Gaussian    a few relevant features among many
//     one view    broad      Cauchy             evidence that is spread over the features
//     all views   focused    Gaussian           views that make up for each other's errors
//     all views   broad      linear             few rows, and rows far from any other
//     ranks       learnt     Laplace            columns of unlike kinds, thresholds, interactions
//
// A view's weight in the joint kernels is the share of the targets' variance that its own members
// explain on held-out rows, less what chance would. A weak view keeps a little if its class means
// differ. A view of noise is left out of them.
//
// With many rows, a pilot first fits and blends the members on a few hundred. Those that get little
// weight there get few centres.
#pragma once

#include "fit/kernels/scaling.hpp"

namespace lindep {

/// What one pass over the rows tells of the work to come.
struct PoolPlan {
  /// `x` is the data's matrix, checked and stored by rows.
  PoolPlan(const MatrixView& x, const TrainingData& data, const FitSettings& settings, Team& team);

  /// The same members, for some of the samples.
  [[nodiscard]] PoolPlan thinned(Index n_rows) const;

  /// In proportion to the time that so many of the rows would take.
  [[nodiscard]] double operations(Index n_rows) const;

  Samples samples;  ///< In the order in which they become centres, with weights that average 1.
  Index max_centres;
  std::vector<ViewPlan> views;
  std::vector<Pool::Member> members;  ///< Not yet fitted.
  double kept_bytes = 0;
  double working_bytes = 0;
};

struct TrainedPool {
  Pool pool;  ///< Its temperatures are still 1.
  std::vector<Vector>
      held_out;  ///< Each member's (samples, classes) scores; NaN where it has none.
};

TrainedPool train_pool(const MatrixView& x, const TrainingData& data, const PoolPlan& plan,
                       Team& team);

}  // namespace lindep
