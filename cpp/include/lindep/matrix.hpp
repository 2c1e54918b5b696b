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

}  // namespace lindep
