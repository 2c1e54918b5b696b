// Numbers such as -999 that stand for a missing value.
#pragma once

#include "base/matrix.hpp"
#include "base/samples.hpp"

namespace lindep {

/// For each of some ascending columns, its sentinel or else NaN. Zero is never one. Only a few
/// hundred rows are read, so a rare sentinel is missed. `x` is stored by rows.
Vector find_sentinels(const MatrixView& x, Positions columns, const Samples& samples);

}  // namespace lindep
