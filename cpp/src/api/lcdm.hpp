// The front end for classifiers' probabilities, which the C++ library and the Python bindings both
// call. Each row of `x` holds every source's probabilities in turn.
#pragma once

#include "fusion/fuse.hpp"

namespace lindep {

/// LCDM: one fusion for each setting of the path.
std::vector<Fusion> fit_scores(const MatrixView& x, const Samples& samples,
                               const FusionOptions& options, Team& team);

/// The whole of equation 18, as the paper states it.
LinearProgram whole_program(const MatrixView& x, const Samples& samples, Setting setting,
                            Team& team);

}  // namespace lindep
