// Reading a matrix row by row, whatever its storage.
#pragma once

#include "base/matrix.hpp"

namespace lindep {

/// Some columns of a matrix, each in a numbered slot.
class ColumnSet {
 public:
  ColumnSet() = default;
  explicit ColumnSet(Indices columns);  ///< They must be distinct.

  [[nodiscard]] Index size() const { return ssize(columns_); }
  [[nodiscard]] const Indices& columns() const { return columns_; }

  /// Negative if the column is not one of them.
  [[nodiscard]] Index slot(Index column) const;

 private:
  Indices columns_;
  Indices sorted_slots_;  // By ascending column.
  bool is_run_ = true;
};

class RowReader {
 public:
  /// `x` has been checked, and is stored by rows.
  explicit RowReader(const MatrixView& x) : x_(x) {}

  /// Writes a value for each slot.
  void read(Index row, const ColumnSet& set, double* out) const;

  /// Appends the slots and the values of the cells that are not zero.
  void append_nonzeros(Index row, const ColumnSet& set, Indices& slots, Vector& values) const;

 private:
  MatrixView x_;
};

}  // namespace lindep
