// Puts a view of any kind on a common scale, which does not depend on its features' units.
//
//     numbers   Each number is standardised, and each common level of a categorical column becomes
//               an indicator. Square roots first even out counts and other features that are never
//               negative.
//     words     Of many mostly empty columns. The points stay sparse, and have length 1.
//     amounts   Likewise, but they keep their length, and each column has a scale of its own.
//     ranks     For the Laplace kernel. A number becomes the mean of its rank and its value, both
//               standardised. A level stays a code, and a column with gaps gets an indicator of
//               them.
#pragma once

#include <memory>

#include "base/matrix_copy.hpp"
#include "model/file/bytes.hpp"
#include "model/kernels/points.hpp"

namespace lindep {

/// Some distinct columns of a matrix, each in a numbered slot.
class ColumnSet {
 public:
  ColumnSet() = default;
  explicit ColumnSet(Indices columns);

  [[nodiscard]] Index size() const { return ssize(columns_); }
  [[nodiscard]] const Indices& columns() const { return columns_; }

  /// Writes a value for each slot. `x` is stored by rows.
  void read(const MatrixView& x, Index row, double* out) const;

  /// Calls `visit(slot, value)` on a row's non-zeros. `scratch` has room for a value for each slot.
  template <class Visit>
  void for_each_nonzero(const MatrixView& x, Index row, double* scratch, const Visit& visit) const {
    if (!is_dense(x)) return for_each_of_sparse(x, row, visit);
    read(x, row, scratch);
    for (Index slot = 0; slot < size(); ++slot) {
      if (scratch[slot] != 0) visit(slot, scratch[slot]);
    }
  }

 private:
  template <class Visit>
  void for_each_of_sparse(const MatrixView& x, Index row, const Visit& visit) const {
    lindep::for_each_nonzero(x, row, row + 1, [&](Index, Index column, double value) {
      if (const Index position = sorted_.find(column); position >= 0)
        visit(slots_[position], value);
    });
  }

  Indices columns_;
  ColumnIndex sorted_{{}};
  Indices slots_;  // Of the sorted ones.
  bool is_sorted_ = true;
};

class Embedding : Interface {
 public:
  enum class Form : std::uint8_t { numbers, words, amounts, ranks };

  [[nodiscard]] virtual Form form() const = 0;

  /// The slot that each dimension comes from.
  [[nodiscard]] virtual Indices slots_of_dims() const = 0;

  /// The slots in which a missing cell tells something.
  [[nodiscard]] virtual Indices informative_gaps() const { return {}; }

  /// `x` is stored by rows.
  [[nodiscard]] virtual Points embed(const MatrixView& x, const ColumnSet& columns, Positions rows,
                                     Arena& arena) const = 0;

  virtual void write(format::Writer& out) const = 0;
};

/// Nothing is imputed. A row with missing cells lies in the subspace of those that it has,
/// stretched to the length of a full row. That keeps the kernels positive semi-definite, which
/// distances over the cells that two rows share would not.
struct NumberEmbedding final : Embedding {
  struct Categorical {
    Indices codes;            ///< Ascending. Each has a dimension.
    bool has_others = false;  ///< Whether any other code is a rare level, and not a missing one.
  };

  /// By number, and these come first. A number is multiplied by its factor's size, and its root is
  /// taken if the factor is negative.
  Vector factors;
  std::vector<Categorical> categoricals;
  Vector shares;           ///< By column: its part in the squared length of a full row.
  Indices sentinel_slots;  ///< In models of release 0.3.0, numbers in which a value counts as
  Vector sentinels;        ///< missing, and those values.
  Indices gaps;  ///< The slots whose being missing has an indicator. Those dimensions come last.

  // By dimension.
  Vector means;
  Vector scales;       ///< Zero for a level that no training row has.
  Vector lows, highs;  ///< Where a coordinate is cut.

  /// The first step, which leaves NaN where a cell is missing. True if it met a sentinel.
  bool read_raw(const MatrixView& x, const ColumnSet& columns, Index row, double* point) const;

  /// One row's coordinates, likewise.
  void read_point(const MatrixView& x, const ColumnSet& columns, Index row, double* point) const;

  /// That of some ascending numbers alone.
  [[nodiscard]] NumberEmbedding of_numbers(Positions slots) const;

  [[nodiscard]] Form form() const override { return Form::numbers; }
  [[nodiscard]] Indices informative_gaps() const override { return gaps; }
  [[nodiscard]] Indices slots_of_dims() const override;
  [[nodiscard]] Points embed(const MatrixView& x, const ColumnSet& columns, Positions rows,
                             Arena& arena) const override;
  void write(format::Writer& out) const override;
};

struct SparseEmbedding final : Embedding {
  Index n_columns = 0;
  Vector scales;  ///< For amounts, by column: the factors on the values, before their roots.
  /// A row with a missing cell and no filled one is absent. Before version 4, all had to be
  /// missing.
  bool one_gap_is_absence = true;

  [[nodiscard]] Form form() const override { return scales.empty() ? Form::words : Form::amounts; }
  [[nodiscard]] Indices slots_of_dims() const override { return up_to(n_columns); }
  [[nodiscard]] Points embed(const MatrixView& x, const ColumnSet& columns, Positions rows,
                             Arena& arena) const override;
  void write(format::Writer& out) const override;
};

struct RankEmbedding final : Embedding {
  struct Dim {
    enum class Kind : std::uint8_t { number, code, gap };
    Kind kind;
    std::int32_t slot;
    /// A number is interpolated between these, and is 0 if it is missing.
    Vector knots{}, values{};
  };

  std::vector<Dim> dims;
  Indices view_ends;  ///< In slots. A row that lacks all of any one view is absent.

  [[nodiscard]] Form form() const override { return Form::ranks; }
  [[nodiscard]] Indices informative_gaps() const override;
  [[nodiscard]] Indices slots_of_dims() const override;
  [[nodiscard]] Points embed(const MatrixView& x, const ColumnSet& columns, Positions rows,
                             Arena& arena) const override;
  void write(format::Writer& out) const override;
};

}  // namespace lindep
