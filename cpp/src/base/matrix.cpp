#include "base/matrix.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "lindep/options.hpp"

namespace lindep {
namespace {

template <class Value>
void check(const MatrixView& x, const Dense<Value>& dense) {
  require(dense.values != nullptr || x.rows == 0, "X has no values");
}

template <class Value, class Integer>
void check(const MatrixView& x, const Sparse<Value, Integer>& sparse) {
  const Index n = n_stored_lines(x);
  const Index length = x.rows + x.columns - n;
  require(sparse.starts != nullptr, "sparse X has no starts");
  require(sparse.starts[0] >= 0 && std::is_sorted(sparse.starts, sparse.starts + n + 1),
          "the starts of sparse X must not be negative or decrease");
  require(sparse.starts[0] == sparse.starts[n] ||
              (sparse.indices != nullptr && sparse.values != nullptr),
          "sparse X has no indices or no values");
  for (Index e = sparse.starts[0]; e < sparse.starts[n]; ++e) {
    require(0 <= sparse.indices[e] && sparse.indices[e] < length, "sparse X has the index ",
            sparse.indices[e], " in a line of length ", length);
  }
}

template <class Value>
bool has_infinity(const Value* values, Index n, Index stride) {
  const auto count = [=](Index i) {
    return std::abs(values[i]) > std::numeric_limits<Value>::max() ? Value{1} : Value{0};
  };
  // Several sums, as wide as the values, so that the loop vectorises and no addition waits.
  std::array<Value, 8> counts{};
  Index i = 0;
  for (; stride == 1 && i + 8 <= n; i += 8) {
#pragma omp simd
    for (Index lane = 0; lane < 8; ++lane) counts[lane] += count(i + lane);
  }
  for (; i < n; ++i) counts[0] += count(i * stride);
  return std::ranges::max(counts) > 0;
}

template <class Value>
bool has_infinity(const MatrixView& x, const Dense<Value>& dense) {
  // Along whichever way the values lie closer together.
  const bool by_rows = std::abs(dense.column_stride) <= std::abs(dense.row_stride);
  const auto [n, length] = by_rows ? std::pair(x.rows, x.columns) : std::pair(x.columns, x.rows);
  const auto [across, along] = by_rows ? std::pair(dense.row_stride, dense.column_stride)
                                       : std::pair(dense.column_stride, dense.row_stride);
  for (Index i = 0; i < n; ++i) {
    if (has_infinity(dense.values + i * across, length, along)) return true;
  }
  return false;
}

template <class Value, class Integer>
bool has_infinity(const MatrixView& x, const Sparse<Value, Integer>& sparse) {
  const Index first = sparse.starts[0];
  return has_infinity(sparse.values + first, sparse.starts[n_stored_lines(x)] - first, 1);
}

template <class Value>
Index count_in_line(const Value* values, Index n, Index stride) {
  constexpr Index kBlock = 4096;  // So that a count in floating point, which vectorises, is exact.
  Index count = 0;
  Index i = 0;
  for (; stride == 1 && i < n; i += kBlock) {
    const Index end = std::min(i + kBlock, n);
    Value in_block = 0;
#pragma omp simd reduction(+ : in_block)
    for (Index e = i; e < end; ++e) in_block += std::abs(values[e]) > 0 ? Value{1} : Value{0};
    count += static_cast<Index>(in_block);
  }
  for (; i < n; ++i) count += std::abs(values[i * stride]) > 0 ? 1 : 0;
  return count;
}

}  // namespace

void validate_structure(const MatrixView& x) {
  require(x.rows >= 0 && x.columns > 0, "X has ", x.rows, " rows and ", x.columns, " columns");
  if (std::max(x.rows, x.columns) > std::numeric_limits<std::int32_t>::max()) {
    throw TooLarge("X may have at most 2^31 - 1 rows and as many columns");
  }
  std::visit([&](const auto& storage) { check(x, storage); }, x.storage);
}

double count_nonzeros(const MatrixView& x, Positions rows, double limit) {
  Index count = 0;
  if (!is_dense(x)) {
    std::vector<char> is_counted(x.rows);
    for (const Index row : rows) is_counted[row] = 1;
    for_each_nonzero(x, [&](Index row, Index, double value) {
      count += is_counted[row] != 0 && !std::isnan(value) ? 1 : 0;
    });
    return static_cast<double>(count);
  }
  with_dense(x, [&](const auto& dense) {
    const auto has_more = [&] { return static_cast<double>(count) <= limit; };
    if (ssize(rows) == x.rows && std::abs(dense.row_stride) < std::abs(dense.column_stride)) {
      for (Index k = 0; k < x.columns && has_more(); ++k)
        count += count_in_line(dense.values + k * dense.column_stride, x.rows, dense.row_stride);
      return;
    }
    // A few columns at a time, unless the rows are contiguous.
    const Index stretch = dense.column_stride == 1 ? x.columns : 16;
    for (Index first = 0; first < x.columns; first += stretch) {
      for (Index j = 0; j < ssize(rows) && has_more(); ++j)
        count +=
            count_in_line(dense.values + rows[j] * dense.row_stride + first * dense.column_stride,
                          std::min(stretch, x.columns - first), dense.column_stride);
    }
  });
  return static_cast<double>(count);
}

void validate(const MatrixView& x, Positions columns) {
  validate_structure(x);
  const auto check_cell = [](Index row, Index column, double value) {
    require(!std::isinf(value), "X contains infinity in row ", row, ", column ", column);
  };
  if (!columns.empty() && is_dense(x)) {
    return with_dense(x, [&](const auto& dense) {
      for (Index i = 0; i < x.rows; ++i) {
        for (const Index k : columns)
          check_cell(i, k, dense.values[i * dense.row_stride + k * dense.column_stride]);
      }
    });
  }
  if (!std::visit([&](const auto& storage) { return has_infinity(x, storage); }, x.storage)) return;
  for_each_nonzero(x, [&](Index row, Index column, double value) {
    if (columns.empty() || index_of(column, columns) >= 0) check_cell(row, column, value);
  });
}

}  // namespace lindep
