#include "base/matrix_copy.hpp"

#include <algorithm>

namespace lindep {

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

RowMatrix::RowMatrix(const MatrixView& x) : view_(x) {
  if (stored_by_rows(x)) return;
  starts_.resize(x.rows + 2);
  for_each_nonzero(x, [&](Index row, Index, double) { ++starts_[row + 2]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  indices_.resize(starts_.back());
  doubles_.resize(starts_.back());
  for_each_nonzero(x, [&](Index row, Index column, double value) {
    const Index at = starts_[row + 1]++;
    indices_[at] = column;
    doubles_[at] = value;
  });
  view_ = csr(doubles_.data(), indices_.data(), starts_.data(), x.rows, x.columns);
}

RowMatrix RowMatrix::take_rows(const MatrixView& x, Positions rows) {
  return take(RowMatrix(x).view(), rows, up_to(x.columns));
}

RowMatrix RowMatrix::take_columns(const MatrixView& x, Positions columns) {
  return take(RowMatrix(x).view(), up_to(x.rows), columns);
}

RowMatrix RowMatrix::take(const MatrixView& x, Positions rows, Positions columns) {
  RowMatrix copy;
  if (is_dense(x)) {
    with_dense(x, [&]<class Value>(const Dense<Value>& dense) {
      auto& values = std::get<std::vector<Value>&>(std::tie(copy.doubles_, copy.singles_));
      values.resize(rows.size() * columns.size());
      Value* out = values.data();
      for (const Index i : rows) {
        for (const Index k : columns)
          *out++ = dense.values[i * dense.row_stride + k * dense.column_stride];
      }
      copy.view_ = row_major(values.data(), ssize(rows), ssize(columns));
    });
    return copy;
  }
  copy.starts_ = {0};
  for (const Index row : rows) {
    for_each_nonzero(x, row, row + 1, [&](Index, Index column, double value) {
      const Index place = ssize(columns) == x.columns ? column : place_of(column, columns);
      if (place < 0) return;
      copy.indices_.push_back(place);
      copy.doubles_.push_back(value);
    });
    copy.starts_.push_back(ssize(copy.doubles_));
  }
  copy.view_ = csr(copy.doubles_.data(), copy.indices_.data(), copy.starts_.data(), ssize(rows),
                   ssize(columns));
  return copy;
}

}  // namespace lindep
