// Fitting features: their densities, and LFDM on those.
#pragma once

#include "fit/densities/plan.hpp"
#include "fit/fusion/fuse.hpp"
#include "model/densities/feature_sources.hpp"

namespace lindep {

/// LFDM: one model for each setting of the path. `sums` gets each one's weighted sums of the
/// left-out scores, classes by samples.
std::vector<FittedModel> fit_features(const MatrixView& x, const Samples& samples,
                                      const DensityPlan& densities, const WeightPlan& weights,
                                      const FusionOptions& options, Team& team,
                                      std::vector<Vector>* sums = nullptr);

/// Such a model and its sums under the sum rule, with no LP and no calibration.
std::pair<FittedModel, Vector> sum_features(const MatrixView& x, const Samples& samples,
                                            DensityPlan plan, Link link, Team& team);

/// The densities alone. Unless `posteriors` is null, it gets the (rows, columns, classes) training
/// posteriors.
std::shared_ptr<const Densities> fit_densities(const MatrixView& x, const Samples& samples,
                                               DensityPlan plan, double* posteriors, Team& team);

}  // namespace lindep
