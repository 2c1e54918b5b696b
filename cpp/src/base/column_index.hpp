// Where a column is among some ascending ones, in constant time and in memory that follows their
// number, however large they are.
#pragma once

#include "base/support.hpp"

namespace lindep {

class ColumnIndex {
 public:
  /// The range of the columns is cut into about as many buckets as there are columns.
  explicit ColumnIndex(Positions columns) : columns_(columns.begin(), columns.end()) {
    const Index span = columns.empty() ? 0 : columns.back() - columns.front();
    while (span >> shift_ > ssize(columns)) ++shift_;
    starts_.resize((span >> shift_) + 2);
    for (const Index column : columns) ++starts_[bucket(column) + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  [[nodiscard]] Positions columns() const { return columns_; }

  /// As `index_of`.
  [[nodiscard]] std::int32_t find(Index column) const {
    if (columns_.empty() || column < columns_.front() || column > columns_.back()) return -1;
    const std::int32_t* start = &starts_[bucket(column)];
    const std::int32_t position =
        index_of(column, {&columns_[start[0]], columns_.data() + start[1]});
    return position < 0 ? -1 : start[0] + position;
  }

 private:
  [[nodiscard]] Index bucket(Index column) const { return (column - columns_.front()) >> shift_; }

  Indices columns_;
  Indices starts_;
  int shift_ = 0;
};

}  // namespace lindep
