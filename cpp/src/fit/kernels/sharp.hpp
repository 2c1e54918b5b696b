// The view of the sharp kernel: the few columns of a wide view that are by far the most relevant.
//
// A column's weight is its relevance over (1 + rank / reach)^2. The reach grows with the rows and
// the classes, since more of those rank more columns reliably.
//
// One row can change which those are, so its held-out scores come from folds that choose anew.
#pragma once

#include "base/samples.hpp"
#include "model/kernels/pool.hpp"

namespace lindep {

/// From a view of numbers and its dimensions' relevance. Also returns the new dimensions' weights.
std::pair<Pool::View, Vector> sharpened(const Pool::View& whole, const Vector& relevance,
                                        const Samples& samples);

}  // namespace lindep
