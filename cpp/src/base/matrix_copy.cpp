#include "base/matrix_copy.hpp"

namespace lindep {
namespace {

// `row(i)` is the i-th row to take. Without any `columns`, all are taken.
template <class Row>
MatrixView take(const MatrixView& x, Index n_rows, Row row, Positions columns, Arena& arena) {
  const Index width = columns.empty() ? x.columns : ssize(columns);
  MatrixView copy{};
  if (is_dense(x)) {
    with_dense(x, [&]<class Value>(const Dense<Value>& dense) {
      Value* out = arena.take<Value>(n_rows * width);
      copy = row_major(out, n_rows, width);
      for (Index i = 0; i < n_rows; ++i) {
        const Value* from = dense.values + row(i) * dense.row_stride;
        for (Index k = 0; k < width; ++k)
          *out++ = from[(columns.empty() ? k : columns[k]) * dense.column_stride];
      }
    });
    return copy;
  }
  const auto for_each_cell = [&](Index i, const auto& visit) {
    for_each_nonzero(x, row(i), row(i) + 1, [&](Index, Index column, double value) {
      if (const Index place = columns.empty() ? column : place_of(column, columns); place >= 0)
        visit(place, value);
    });
  };
  Index size = 0;
  for (Index i = 0; i < n_rows; ++i) for_each_cell(i, [&](Index, double) { ++size; });
  if (n_rows == 1) size = width;  // So that every single row asks the arena for the same.
  auto* starts = arena.zeros<std::int64_t>(n_rows + 1);
  auto* indices = arena.take<std::int64_t>(size);
  auto* values = arena.take<double>(size);
  for (Index i = 0, end = 0; i < n_rows; starts[++i] = end) {
    for_each_cell(i, [&](Index place, double value) {
      indices[end] = place;
      values[end++] = value;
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
  return take(by_rows(x, arena), ssize(rows), [&](Index i) { return rows[i]; }, {}, arena);
}

MatrixView take_columns(const MatrixView& x, Positions columns, Arena& arena) {
  if (columns.empty()) return {x.rows, 0, Dense<double>{}};
  return take(by_rows(x, arena), x.rows, [](Index i) { return i; }, columns, arena);
}

void read_cells(const MatrixView& x, Index row, Positions columns, double* out) {
  if (columns.empty()) return;
  const bool is_run = columns.back() - columns.front() + 1 == ssize(columns);
  if (!is_dense(x)) {
    std::fill_n(out, columns.size(), 0.0);
    return for_each_nonzero(x, row, row + 1, [&](Index, Index column, double value) {
      if (const Index place = place_of(column, columns); place >= 0) out[place] = value;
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
