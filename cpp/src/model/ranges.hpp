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
  std::vector<Indices> views{};  ///< Each one's positions among those, by `find_views`.
  Vector least_sizes{};          ///< By view, or none: the least class's median `size_of`.

  void find_views(const Layout& layout) {
    views = layout.views();
    for (Indices& view : views) view = indices_among(std::move(view), columns);
  }

  /// The mean size of a row's values at some positions among `columns`, against their ranges. NaN
  /// if most are missing.
  [[nodiscard]] double size_of(Values row, Positions some) const;

  /// Warns of the views in which most of the cells of some rows of `x` lie outside, or a tenth of
  /// the columns lie far outside, or most rows are far smaller than any class's were. `x` has the
  /// columns that are read.
  void warn(const MatrixView& x, const Layout& layout, Team& team) const;
};

}  // namespace lindep
