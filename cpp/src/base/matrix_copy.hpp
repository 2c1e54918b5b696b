// Parts of a matrix: some of its rows, or some of its columns.
#pragma once

#include "base/matrix.hpp"

namespace lindep {

/// Consecutive rows of a matrix that is stored by rows. Nothing is copied.
MatrixView slice_rows(MatrixView x, Index begin, Index end);

/// A matrix that is stored by rows, and owns its numbers if they had to be copied.
class RowMatrix {
 public:
  /// `x` has been checked, and must outlive this. Only CSC is copied.
  explicit RowMatrix(const MatrixView& x);

  /// A copy of some rows, or of some ascending columns. A sparse matrix stays sparse.
  static RowMatrix take_rows(const MatrixView& x, Positions rows);
  static RowMatrix take_columns(const MatrixView& x, Positions columns);

  RowMatrix(RowMatrix&&) = default;  // The view still points to the vectors' numbers.
  RowMatrix& operator=(RowMatrix&&) = default;
  ~RowMatrix() = default;

  [[nodiscard]] const MatrixView& view() const { return view_; }

 private:
  RowMatrix() = default;
  static RowMatrix take(const MatrixView& x, Positions rows, Positions columns);

  MatrixView view_{};
  std::vector<std::int64_t> starts_, indices_;
  Vector doubles_;
  std::vector<float> singles_;
};

}  // namespace lindep
