// Puts a view of any kind on a common scale, which does not depend on its features' units.
//
// A view of many mostly empty columns is taken for a bag of words: its points stay sparse, and have
// length 1. In any other view each number is standardised, and each level of a categorical column
// becomes an indicator. Square roots first even out counts and other features that are never
// negative. Constant columns are dropped.
//
// Nothing is imputed. A row with missing cells lies in the subspace of those that it has, stretched
// to the length of a full row. That keeps the kernels positive semi-definite, which distances over
// the cells that two rows share would not.
#pragma once

#include "base/team.hpp"
#include "model/kernels/points.hpp"
#include "model/kernels/rows.hpp"

namespace lindep {

struct Embedding {
  /// A categorical column's codes are below this.
  static constexpr Index kMaxLevels = 1 << 16;

  ColumnSet columns;  ///< Those that vary, the categorical ones last. There is at least one.
  bool is_words = false;
  Indices n_levels;  ///< Of each categorical column.

  // For each dimension, unless the view is words: one per number, and then one per level.
  Vector factors;  ///< A number is first multiplied by its factor's size; its root is taken if that
                   ///< is negative.
  Vector means;
  Vector scales;  ///< Zero for a level that no training row has.

  [[nodiscard]] Index n_numbers() const { return columns.size() - ssize(n_levels); }
  [[nodiscard]] Index n_dims() const { return is_words ? columns.size() : ssize(means); }

  /// The column that each dimension comes from.
  [[nodiscard]] Indices column_of_dims() const;

  /// Coordinates are rounded to single precision, in which a model file holds them.
  [[nodiscard]] Points embed(const RowReader& x, Positions rows) const;

  /// The two steps for a view that is not words. The first leaves NaN where a cell is missing, and
  /// the second returns whether the row has any cell.
  void read_raw(const RowReader& x, Index row, double* point) const;
  bool standardise(double* point) const;
};

}  // namespace lindep
