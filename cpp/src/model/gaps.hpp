// Which cells of a row are missing.
#pragma once

#include "base/matrix.hpp"

namespace lindep {

bool has_gaps(const MatrixView& x);

/// `x` is stored by rows, as below.
bool has_gaps(const MatrixView& x, Index row);

/// The sum of some columns' shares, over the row's missing cells. The columns ascend.
double missing_share(const MatrixView& x, Index row, Positions columns, Values shares);

}  // namespace lindep
