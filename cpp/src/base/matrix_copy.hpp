// Parts of a matrix: some of its rows, or some of its columns.
#pragma once

#include "base/arena.hpp"
#include "base/column_index.hpp"
#include "base/matrix.hpp"

namespace lindep {

/// Consecutive rows of a matrix that is stored by rows. Nothing is copied.
MatrixView slice_rows(MatrixView x, Index begin, Index end);

/// A checked matrix, stored by rows. Only CSC is copied, into the arena.
MatrixView by_rows(const MatrixView& x, Arena& arena);

/// A copy of some rows, or of some ascending columns, stored by rows. Sparse stays sparse.
MatrixView take_rows(const MatrixView& x, Positions rows, Arena& arena);
MatrixView take_columns(const MatrixView& x, Positions columns, Arena& arena);
MatrixView take_columns(const MatrixView& x, const ColumnIndex& columns, Arena& arena);

/// Likewise as CSR, whatever the storage.
MatrixView take_nonzeros(const MatrixView& x, const ColumnIndex& columns, Arena& arena);

/// Likewise as a dense matrix.
MatrixView take_cells(const MatrixView& x, const ColumnIndex& columns, Arena& arena);

/// Writes a row's values in some ascending columns, from a matrix that is stored by rows.
void read_cells(const MatrixView& x, Index row, Positions columns, double* out);

}  // namespace lindep
