// The filled cells of the columns that vote, by column, and within a column by class.
#pragma once

#include <cmath>

#include "base/memory.hpp"
#include "base/samples.hpp"

namespace lindep {

/// What each of a row's filled cells in a view adds to its class's count.
inline double cell_mass(double weight, double length) {
  return length > 0 ? weight / std::sqrt(length) : 0;
}

struct FilledCells {
  /// It refers to `views`, which lists the columns of each. Any rows from `first_sum` on hold each
  /// class's sums of further rows. They follow the samples in the numbering.
  FilledCells(const MatrixView& x, const Samples& of, std::span<const Indices> views,
              Index first_sum);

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
  Indices labels;   ///< Of the samples, and of any sums.
  Vector sums;      ///< Classes by views: the total of the sums.
};

}  // namespace lindep
