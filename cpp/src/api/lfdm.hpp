// The front end for features, which the C++ library and the Python bindings both call.
#pragma once

#include "fusion/fuse.hpp"

namespace lindep {

/// LFDM: one fusion for each setting of the path.
std::vector<Fusion> fit_features(const MatrixView& x, const Samples& samples,
                                 const DensityOptions& density, const FusionOptions& options,
                                 Team& team);

/// The densities alone. Unless `posteriors` is null, it gets the (rows, columns, classes) training
/// posteriors.
std::shared_ptr<const Densities> fit_densities(const MatrixView& x, const Samples& samples,
                                               const DensityOptions& options, double* posteriors,
                                               Team& team);

}  // namespace lindep
