#include "base/matrix_copy.hpp"

#include <functional>

namespace lindep {
namespace {

// `row(i)` is the i-th row to take, and `column(k)` the k-th column.
template <class Row, class Column>
MatrixView take_dense(const MatrixView& x, Index n_rows, Row row, Index width, Column column,
                      Arena& arena) {
  MatrixView copy{};
  with_dense(x, [&]<class Value>(const Dense<Value>& dense) {
    Value* out = arena.take<Value>(n_rows * width);
    copy = row_major(out, n_rows, width);
    for (Index i = 0; i < n_rows; ++i) {
      const Value* from = dense.values + row(i) * dense.row_stride;
      for (Index k = 0; k < width; ++k) *out++ = from[column(k) * dense.column_stride];
    }
  });
  return copy;
}

Index n_cells_of_row(const MatrixView& x, Index row) {
  if (!is_dense(x)) return n_stored(x, row, row + 1);
  Index count = 0;
  for_each_nonzero(x, row, row + 1, [&](Index, Index, double) { ++count; });
  return count;
}

// `position(column)` is where a column goes, or -1. The room that dropped cells leave is not
// touched.
template <class Row, class Position>
MatrixView take_sparse(const MatrixView& x, Index n_rows, Row row, Index width, Position position,
                       Arena& arena) {
  Index size = 0;
  for (Index i = 0; i < n_rows; ++i) size += std::min(n_cells_of_row(x, row(i)), width);
  auto* starts = arena.zeros<std::int64_t>(n_rows + 1);
  auto* indices = arena.take<std::int64_t>(size);
  auto* values = arena.take<double>(size);
  for (Index i = 0, end = 0; i < n_rows; starts[++i] = end) {
    for_each_nonzero(x, row(i), row(i) + 1, [&](Index, Index column, double value) {
      if (const Index k = position(column); k >= 0 && end < size) {
        indices[end] = k;
        values[end++] = value;
      }
    });
  }
  return csr(values, indices, starts, n_rows, width);
}

}  // namespace

MatrixView slice_rows(MatrixView x, Index begin, Index end) {
  x.rows = end - begin;
  const auto skip = [=]<class Storage>(Storage& storage) {
    if constexpr (kIsDense<Storage>) {
      storage.values += begin * storage.row_stride;
    } else {
      storage.starts += begin;
    }
  };
  std::visit(skip, x.storage);
  return x;
}

MatrixView by_rows(const MatrixView& x, Arena& arena) {
  if (stored_by_rows(x)) return x;
  auto* starts = arena.zeros<std::int64_t>(x.rows + 2);
  for_each_nonzero(x, [&](Index row, Index, double) { ++starts[row + 2]; });
  std::partial_sum(starts, starts + x.rows + 2, starts);
  auto* indices = arena.take<std::int64_t>(starts[x.rows + 1]);
  auto* values = arena.take<double>(starts[x.rows + 1]);
  for_each_nonzero(x, [&](Index row, Index column, double value) {
    const Index at = starts[row + 1]++;
    indices[at] = column;
    values[at] = value;
  });
  return csr(values, indices, starts, x.rows, x.columns);
}

MatrixView take_rows(const MatrixView& x, Positions rows, Arena& arena) {
  const auto row = [&](Index i) { return rows[i]; };
  if (is_dense(x)) return take_dense(x, ssize(rows), row, x.columns, std::identity(), arena);
  return take_sparse(by_rows(x, arena), ssize(rows), row, x.columns, std::identity(), arena);
}

MatrixView take_columns(const MatrixView& x, Positions columns, Arena& arena) {
  if (columns.empty()) return {x.rows, 0, Dense<double>{}};
  if (!is_dense(x)) return take_nonzeros(x, ColumnIndex(columns), arena);
  const auto column = [&](Index k) { return columns[k]; };
  return take_dense(x, x.rows, std::identity(), ssize(columns), column, arena);
}

MatrixView take_columns(const MatrixView& x, const ColumnIndex& columns, Arena& arena) {
  if (is_dense(x) || columns.columns().empty()) return take_columns(x, columns.columns(), arena);
  return take_nonzeros(x, columns, arena);
}

MatrixView take_nonzeros(const MatrixView& x, const ColumnIndex& columns, Arena& arena) {
  const auto position = [&](Index column) { return columns.find(column); };
  return take_sparse(by_rows(x, arena), x.rows, std::identity(), ssize(columns.columns()), position,
                     arena);
}

MatrixView take_cells(const MatrixView& x, const ColumnIndex& columns, Arena& arena) {
  if (is_dense(x)) return take_columns(x, columns.columns(), arena);
  const Index width = ssize(columns.columns());
  auto* cells = arena.zeros<double>(x.rows * width);
  for_each_nonzero(x, [&](Index row, Index column, double value) {
    if (const Index k = columns.find(column); k >= 0) cells[row * width + k] = value;
  });
  return row_major(cells, x.rows, width);
}

void read_cells(const MatrixView& x, Index row, Positions columns, double* out) {
  if (columns.empty()) return;
  const bool is_run = columns.back() - columns.front() + 1 == ssize(columns);
  if (!is_dense(x)) {
    std::fill_n(out, columns.size(), 0.0);
    return for_each_nonzero(x, row, row + 1, [&](Index, Index column, double value) {
      if (const Index position = index_of(column, columns); position >= 0) out[position] = value;
    });
  }
  with_dense(x, [&](const auto& dense) {
    const auto* from = dense.values + row * dense.row_stride;
    if (is_run && dense.column_stride == 1)
      return void(std::copy_n(from + columns.front(), columns.size(), out));
    for (const Index column : columns) *out++ = from[column * dense.column_stride];
  });
}

}  // namespace lindep
