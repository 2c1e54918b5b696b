// Which cells of a row are missing.
#pragma once

#include <cmath>

#include "base/matrix.hpp"

namespace lindep {

bool has_gaps(const MatrixView& x);

/// `x` is stored by rows, as below.
bool has_gaps(const MatrixView& x, Index row);

/// Whether sparse columns have a missing cell and no value, which is how an absent view is given.
bool is_absent(const MatrixView& x, Index row, const auto& has_column) {
  if (!has_gaps(x, row)) return false;
  bool has_gap = false;
  bool has_value = false;
  for_each_nonzero(x, row, row + 1, [&](Index, Index k, double value) {
    if (!has_value && has_column(k)) (std::isnan(value) ? has_gap : has_value) = true;
  });
  return has_gap && !has_value;
}

/// The sum of some columns' shares, over the row's missing cells. The columns ascend.
double missing_share(const MatrixView& x, Index row, Positions columns, Values shares);

}  // namespace lindep
