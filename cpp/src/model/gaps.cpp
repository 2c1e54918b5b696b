#include "model/gaps.hpp"

#include <array>

#include "base/matrix_copy.hpp"
#include "numeric/simd.hpp"

namespace lindep {

namespace {

template <class Value>
bool has_nan(const Value* cells, Index n, Index stride) {
  int found = 0;
  if (stride != 1 || n < 32) {
    for (Index k = 0; k < n; ++k) found |= static_cast<int>(std::isnan(cells[k * stride]));
    return found != 0;
  }
  return vectorized([=]() LINDEP_INLINE {
    Value count = 0;
#pragma omp simd reduction(+ : count)
    for (Index k = 0; k < n; ++k) count += std::isnan(cells[k]) ? Value{1} : Value{0};
    return count > 0;
  });
}

}  // namespace

bool has_gaps(const MatrixView& x) {
  const auto search = [&]<class Storage>(const Storage& storage) {
    if constexpr (kIsDense<Storage>) {
      std::array<std::array<Index, 2>, 2> axes{
          {{x.rows, storage.row_stride}, {x.columns, storage.column_stride}}};
      if (std::abs(storage.row_stride) < std::abs(storage.column_stride) && x.rows > 1)
        std::swap(axes[0], axes[1]);
      const auto [n_lines, step] = axes[0];
      const auto [length, stride] = axes[1];
      if (step == length * stride) return has_nan(storage.values, n_lines * length, stride);
      for (Index i = 0; i < n_lines; ++i) {
        if (has_nan(storage.values + i * step, length, stride)) return true;
      }
      return false;
    } else {
      return has_nan(storage.values + storage.starts[0], n_stored(x), 1);
    }
  };
  return std::visit(search, x.storage);
}

bool has_gaps(const MatrixView& x, Index row) { return has_gaps(slice_rows(x, row, row + 1)); }

double missing_share(const MatrixView& x, Index row, Positions columns, Values shares) {
  double sum = 0;
  if (!has_gaps(x, row)) return 0;
  for_each_nonzero(x, row, row + 1, [&](Index, Index k, double value) {
    if (const Index c = std::isnan(value) ? index_of(k, columns) : -1; c >= 0) sum += shares[c];
  });
  return sum;
}

}  // namespace lindep
