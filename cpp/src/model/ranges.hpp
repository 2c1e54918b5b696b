// Noticing input that is on another scale than the training rows, by the ranges of a few columns.
#pragma once

#include "base/team.hpp"
#include "model/layout.hpp"

namespace lindep {

struct Ranges {
  Indices columns{};  ///< Ascending, among those that are read.
  Vector lows{}, highs{};
  Vector extremes{};  ///< NaN, or a training value beyond those, such as -999.
  Index n_rows = 0;

  /// Warns of the views in which most of the cells of some rows of `x` lie outside, or a tenth of
  /// the columns lie far outside. `x` has the columns that are read.
  void warn(const MatrixView& x, const Layout& layout, Team& team) const;
};

}  // namespace lindep
