// The filled cells of the columns that vote, by column, and within a column by class.
#pragma once

#include "base/memory.hpp"
#include "base/samples.hpp"

namespace lindep {

struct FilledCells {
  /// It refers to `views`, which lists the columns of each.
  FilledCells(const MatrixView& x, const Samples& of, std::span<const Indices> views);

  /// With what is made of them: two sets of left-out votes, and the working LP.
  static double bytes(double n_cells, Index n_columns) {
    return 80 * n_cells + 48 * static_cast<double>(n_columns);
  }

  [[nodiscard]] Index n_columns() const { return ssize(starts) - 1; }

  /// For each column, a value that cuts its cells into halves as nearly as ties allow. There are
  /// none if that would part no column's cells.
  [[nodiscard]] Vector thresholds() const;

  std::span<const Indices> views;
  std::vector<Index> starts;  ///< By column of X.
  Buffer<std::int32_t> samples;
  Buffer<double> values;
  Indices lengths;  ///< Samples by views: the number of filled cells.
};

}  // namespace lindep
