// A view of the caller's numbers. Nothing is copied, and the numbers must outlive the view.
#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

namespace lindep {

using Index = std::ptrdiff_t;

/// Entry (i, k) is `values[i * row_stride + k * column_stride]`.
template <class Value>
struct Dense {
  const Value* values;
  Index row_stride;
  Index column_stride;
};

enum class Compressed : std::uint8_t { rows, columns };

/// CSR or CSC. Within a line, indices may come in any order but may not repeat.
template <class Value, class Integer>
struct Sparse {
  Compressed by;
  const Integer* starts;
  const Integer* indices;
  const Value* values;
};

/// Samples by features. NaN is a missing value; an entry that is not stored is zero.
struct MatrixView {
  Index rows;
  Index columns;
  std::variant<Dense<double>, Dense<float>, Sparse<double, std::int32_t>,
               Sparse<double, std::int64_t>, Sparse<float, std::int32_t>,
               Sparse<float, std::int64_t>>
      storage;
};

/// Contiguous floats or doubles, a row after another.
template <class Value>
MatrixView row_major(const Value* values, Index rows, Index columns) {
  return {rows, columns, Dense<Value>{values, columns, 1}};
}

/// Contiguous floats or doubles, a column after another.
template <class Value>
MatrixView column_major(const Value* values, Index rows, Index columns) {
  return {rows, columns, Dense<Value>{values, 1, rows}};
}

/// Row i's entries are those from `starts[i]` to `starts[i + 1]`; `indices` are their columns.
template <class Value, class Integer>
MatrixView csr(const Value* values, const Integer* indices, const Integer* starts, Index rows,
               Index columns) {
  return {rows, columns, Sparse<Value, Integer>{Compressed::rows, starts, indices, values}};
}

/// Column k's entries are those from `starts[k]` to `starts[k + 1]`; `indices` are their rows.
template <class Value, class Integer>
MatrixView csc(const Value* values, const Integer* indices, const Integer* starts, Index rows,
               Index columns) {
  return {rows, columns, Sparse<Value, Integer>{Compressed::columns, starts, indices, values}};
}

}  // namespace lindep
