// Fitting features: their densities, and LFDM on those.
#pragma once

#include "fit/fusion/fuse.hpp"
#include "model/densities/feature_sources.hpp"

namespace lindep {

/// LFDM: one model for each setting of the path.
std::vector<FittedModel> fit_features(const MatrixView& x, const Samples& samples,
                                      const DensityOptions& density, const FusionOptions& options,
                                      Team& team);

/// The densities alone. Unless `posteriors` is null, it gets the (rows, columns, classes) training
/// posteriors.
std::shared_ptr<const Densities> fit_densities(const MatrixView& x, const Samples& samples,
                                               const DensityOptions& options, double* posteriors,
                                               Team& team);

}  // namespace lindep
