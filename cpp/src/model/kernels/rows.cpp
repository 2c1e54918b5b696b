#include "model/kernels/rows.hpp"

#include <algorithm>

namespace lindep {

ColumnSet::ColumnSet(Indices columns) : columns_(std::move(columns)), sorted_slots_(up_to(size())) {
  for (Index slot = 1; slot < size(); ++slot)
    is_run_ = is_run_ && columns_[slot] - slot == columns_[0];
  if (!std::ranges::is_sorted(columns_))
    std::ranges::sort(sorted_slots_, {}, [&](Index slot) { return columns_[slot]; });
}

Index ColumnSet::slot(Index column) const {
  if (column < columns_[sorted_slots_.front()] || column > columns_[sorted_slots_.back()])
    return -1;
  if (is_run_) return column - columns_[0];
  const Index slot = *std::ranges::lower_bound(sorted_slots_, column, {},
                                               [&](Index at) -> Index { return columns_[at]; });
  return columns_[slot] == column ? slot : -1;
}

void RowReader::read(Index row, const ColumnSet& set, double* out) const {
  if (is_dense(x_)) {
    with_dense(x_, [&](const auto& dense) {
      const auto* first = dense.values + row * dense.row_stride;
      for (const Index column : set.columns()) *out++ = first[column * dense.column_stride];
    });
    return;
  }
  std::fill_n(out, set.size(), 0.0);
  for_each_nonzero(x_, row, row + 1, [&](Index, Index column, double value) {
    if (const Index slot = set.slot(column); slot >= 0) out[slot] = value;
  });
}

void RowReader::append_nonzeros(Index row, const ColumnSet& set, Indices& slots,
                                Vector& values) const {
  const auto append = [&](Index slot, double value) {
    slots.push_back(static_cast<std::int32_t>(slot));
    values.push_back(value);
  };
  if (is_dense(x_)) {
    with_dense(x_, [&](const auto& dense) {
      const auto* first = dense.values + row * dense.row_stride;
      const Positions columns = set.columns();
      for (Index slot = 0, stride = dense.column_stride; slot < ssize(columns); ++slot) {
        if (const double value = first[columns[slot] * stride]; value != 0) append(slot, value);
      }
    });
    return;
  }
  for_each_nonzero(x_, row, row + 1, [&](Index, Index column, double value) {
    if (const Index slot = set.slot(column); slot >= 0) append(slot, value);
  });
}

}  // namespace lindep
