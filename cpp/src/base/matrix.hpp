// Reading a MatrixView, whatever its storage.
#pragma once

#include <cmath>

#include "base/support.hpp"

namespace lindep {

template <class Storage>
inline constexpr bool kIsDense = false;
template <class Value>
inline constexpr bool kIsDense<Dense<Value>> = true;

inline bool is_dense(const MatrixView& x) {
  return std::visit([]<class Storage>(const Storage&) { return kIsDense<Storage>; }, x.storage);
}

/// Whether the lines of the storage are rows, as in CSR and a dense matrix, rather than columns.
inline bool stored_by_rows(const MatrixView& x) {
  return std::visit(
      []<class Storage>(const Storage& storage) {
        if constexpr (kIsDense<Storage>) {
          return true;
        } else {
          return storage.by == Compressed::rows;
        }
      },
      x.storage);
}

inline Index n_stored_lines(const MatrixView& x) { return stored_by_rows(x) ? x.rows : x.columns; }

/// The cells that some of those lines store, with any zeros.
inline Index n_stored(const MatrixView& x, Index begin, Index end) {
  return std::visit(
      [&]<class Storage>(const Storage& storage) -> Index {
        if constexpr (kIsDense<Storage>) {
          return (end - begin) * x.columns;
        } else {
          return storage.starts[end] - storage.starts[begin];
        }
      },
      x.storage);
}

inline Index n_stored(const MatrixView& x) { return n_stored(x, 0, n_stored_lines(x)); }

/// Throws unless the sizes and any sparse indices are in range.
void validate_structure(const MatrixView& x);

/// Also throws if a value is infinite: in some ascending columns, if any are given.
void validate(const MatrixView& x, Positions columns = {});

/// Counts the numbers other than zero in some ascending rows. It may stop once there are more than
/// `limit`.
double count_nonzeros(const MatrixView& x, Positions rows, double limit);

/// Calls `visit(row, column, value)` on the non-zeros of some stored lines, in storage order.
template <class Visit>
void for_each_nonzero(const MatrixView& x, Index begin, Index end, const Visit& visit) {
  const auto walk = [&]<class Storage>(const Storage& storage) {
    if constexpr (kIsDense<Storage>) {
      for (Index i = begin; i < end; ++i) {
        for (Index k = 0; k < x.columns; ++k) {
          const double value = storage.values[i * storage.row_stride + k * storage.column_stride];
          if (value != 0) visit(i, k, value);
        }
      }
    } else {
      const bool by_rows = storage.by == Compressed::rows;
      for (Index line = begin; line < end; ++line) {
        for (Index e = storage.starts[line]; e < storage.starts[line + 1]; ++e) {
          const Index across = storage.indices[e];
          const double value = storage.values[e];
          if (value != 0) visit(by_rows ? line : across, by_rows ? across : line, value);
        }
      }
    }
  };
  std::visit(walk, x.storage);
}

template <class Visit>
void for_each_nonzero(const MatrixView& x, const Visit& visit) {
  for_each_nonzero(x, 0, n_stored_lines(x), visit);
}

/// Calls `read(storage)` with the Dense storage of a dense matrix.
template <class Read>
void with_dense(const MatrixView& x, const Read& read) {
  if (const auto* doubles = std::get_if<Dense<double>>(&x.storage)) {
    read(*doubles);
  } else {
    read(std::get<Dense<float>>(x.storage));
  }
}

/// Fills `values` from a column of a dense matrix, starting at `first_row`.
inline void read_column(const MatrixView& x, Index column, Index first_row,
                        std::span<double> values) {
  with_dense(x, [=](const auto& dense) {
    const auto* first = dense.values + first_row * dense.row_stride + column * dense.column_stride;
    for (Index i = 0; i < ssize(values); ++i) {
      values[i] = first[i * dense.row_stride];
      __builtin_prefetch(first + i * dense.row_stride + 8);  // For the columns that come next.
    }
  });
}

/// Likewise from a row, starting at `first_column`.
inline void read_row(const MatrixView& x, Index row, Index first_column, std::span<double> values) {
  with_dense(x, [=](const auto& dense) {
    const auto* first = dense.values + row * dense.row_stride + first_column * dense.column_stride;
    for (Index k = 0; k < ssize(values); ++k) values[k] = first[k * dense.column_stride];
  });
}

}  // namespace lindep
