// The front end for blending models' outputs, which the C++ library and the Python bindings both
// call.
#pragma once

#include "fusion/fuse.hpp"
#include "lindep/blend.hpp"

namespace lindep {

/// One fusion for each setting of the path. Each row of `x` holds the `outputs` in turn.
std::vector<Fusion> fit_outputs(const MatrixView& x, const Samples& samples,
                                std::span<const Output> outputs, const FusionOptions& options,
                                Team& team);

}  // namespace lindep
