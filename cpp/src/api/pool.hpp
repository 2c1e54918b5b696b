// The front end for the pool of kernel members, which the C++ library and the Python bindings both
// call.
#pragma once

#include "fusion/fuse.hpp"
#include "sources/kernel/pool_training.hpp"

namespace lindep {

/// The number of members for so many views.
constexpr Index pool_size(Index n_views) { return 2 * n_views + 2; }

/// Fits the members and their temperatures. `held_out` gets their (rows, members, classes)
/// probabilities for the training rows, with NaN where there are none.
std::shared_ptr<const Pool> fit_pool(const MatrixView& x, const Samples& samples,
                                     const PoolOptions& options, double* held_out, Team& team);

/// The pool, and its blend. With a link or a deviation in `options`, LCDM takes the blend's place.
Fusion fit_pool_and_fuse(const MatrixView& x, const Samples& samples,
                         const PoolOptions& pool_options, const FusionOptions& options, Team& team);

/// A fusion of the pool's probabilities, made to read the pool's own input.
Fusion behind_pool(Fusion fusion, std::shared_ptr<const Pool> pool);

}  // namespace lindep
