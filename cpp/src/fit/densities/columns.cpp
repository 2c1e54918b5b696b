#include "fit/densities/columns.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/matrix.hpp"
#include "base/memory.hpp"

namespace lindep {
namespace {

// A sparse product costs about ten times as much per entry as a dense one in bytes.
constexpr double kSparseShare = 0.1;

// Visits the non-zeros in the order of memory. That can take seconds, so it polls the team.
template <class Visit>
void poll_each_nonzero(const MatrixView& x, Team& team, const Visit& visit) {
  constexpr Index kLines = 16;
  MatrixView walked = x;
  bool transposed = false;
  if (is_dense(x)) {
    with_dense(x, [&]<class Storage>(const Storage& dense) {
      transposed = std::abs(dense.row_stride) < std::abs(dense.column_stride);
      if (transposed)
        walked = {x.columns, x.rows, Storage{dense.values, dense.column_stride, dense.row_stride}};
    });
  }
  const Index n_lines = n_stored_lines(walked);
  for (Index line = 0; line < n_lines; line += kLines) {
    const auto visit_cell = [&](Index i, Index k, double value) {
      visit(transposed ? k : i, transposed ? i : k, value);
    };
    for_each_nonzero(walked, line, std::min(line + kLines, n_lines), visit_cell);
    team.poll();
  }
}

}  // namespace

Columns::Columns(const MatrixView& x, const Samples& samples, Team& team)
    : x_(x),
      rows_(samples.rows),
      shape_{.n_samples = samples.size(),
             .n_sources = x.columns,
             .n_classes = samples.n_classes,
             .n_groups = 0,
             .group = {}},
      labels_(samples.labels),
      weights_(samples.weights),
      every_sample_(up_to(samples.size())) {
  const double limit =
      kSparseShare * static_cast<double>(samples.size()) * static_cast<double>(x.columns);
  if (is_dense(x) && count_nonzeros(x, rows_, limit) > limit) return;

  require_memory(24 * static_cast<double>(x.columns), "Indexing the features", "Use fewer.");
  Indices sample_of_row(x.rows, -1);
  scatter(every_sample_, rows_, sample_of_row);
  std::vector<Index> counts(x.columns);
  poll_each_nonzero(
      x, team, [&](Index row, Index k, double) { counts[k] += sample_of_row[row] >= 0 ? 1 : 0; });
  sparse_ = static_cast<double>(std::reduce(counts.begin(), counts.end())) <= limit;
  if (sparse_) group(samples);
  compress(sample_of_row, counts, team);
}

void Columns::group(const Samples& samples) {
  std::map<std::pair<std::int32_t, double>, std::int32_t> numbers;
  Indices groups(samples.size());
  for (Index j = 0; j < samples.size(); ++j) {
    const auto next = static_cast<std::int32_t>(numbers.size());
    groups[j] = numbers.try_emplace({labels_[j], weights_[j]}, next).first->second;
  }
  if (4 * ssize(numbers) > samples.size()) return;  // Too many different weights to save anything.

  shape_.n_groups = ssize(numbers);
  shape_.group = std::move(groups);
  labels_.resize(shape_.n_lines());
  weights_.resize(shape_.n_lines());
  for (const auto& [key, number] : numbers) {
    std::tie(labels_[samples.size() + number], weights_[samples.size() + number]) = key;
  }
  group_sizes_.resize(shape_.n_groups);
  for (const Index number : shape_.group) ++group_sizes_[number];
}

void Columns::compress(const Indices& sample_of_row, const std::vector<Index>& counts, Team& team) {
  starts_.assign(x_.columns + 1, 0);
  for (Index k = 0; k < x_.columns; ++k) {
    starts_[k + 1] = starts_[k] + (counts[k] > 0 ? counts[k] + shape_.n_groups : 0);
  }
  require_memory(12 * static_cast<double>(starts_.back()), "Sorting the non-zeros by feature",
                 "Use fewer rows or features.");
  lines_.resize(starts_.back());
  values_.resize(starts_.back());
  std::vector<Index> next(starts_);
  poll_each_nonzero(x_, team, [&](Index row, Index k, double value) {
    if (sample_of_row[row] < 0) return;
    lines_[next[k]] = sample_of_row[row];
    values_[next[k]++] = value;
  });

  Vector by_sample(shape_.n_samples);
  for (Index k = 0; k < x_.columns; ++k) {
    const std::span lines(lines_.data() + starts_[k], counts[k]);
    const std::span values(values_.data() + starts_[k], counts[k]);
    if (!std::ranges::is_sorted(lines)) {  // CSC may list a column's rows in any order.
      for (Index i = 0; i < counts[k]; ++i) by_sample[lines[i]] = values[i];
      std::ranges::sort(lines);
      for (Index i = 0; i < counts[k]; ++i) values[i] = by_sample[lines[i]];
    }
    require(std::ranges::adjacent_find(lines) == lines.end(),
            "sparse X stores an entry twice in column ", k);
    std::iota(lines_.begin() + next[k], lines_.begin() + starts_[k + 1], shape_.n_samples);
  }
}

Positions Columns::lines(Index feature) const {
  if (shape_.n_groups == 0) return every_sample_;
  return Positions(lines_).subspan(starts_[feature], starts_[feature + 1] - starts_[feature]);
}

void Columns::read(Index feature, Vector& values, Vector& counts) const {
  const Index n = ssize(lines(feature));
  values.resize(n);
  counts.assign(n, 1.0);
  if (starts_.empty()) {
    with_dense(x_, [&](const auto& dense) {
      const auto* column = dense.values + feature * dense.column_stride;
      for (Index j = 0; j < n; ++j) values[j] = column[rows_[j] * dense.row_stride];
    });
  } else if (shape_.n_groups == 0) {
    std::ranges::fill(values, 0);
    for (Index e = starts_[feature]; e < starts_[feature + 1]; ++e) values[lines_[e]] = values_[e];
  } else if (n > 0) {
    const Index n_nonzeros = n - shape_.n_groups;
    std::copy_n(values_.begin() + starts_[feature], n, values.begin());
    std::ranges::copy(group_sizes_, counts.begin() + n_nonzeros);
    for (const Index j : lines(feature).first(n_nonzeros)) --counts[n_nonzeros + shape_.group[j]];
  }
}

void Columns::refuse_large_value(Index feature) const {
  Vector values;
  Vector counts;
  read(feature, values, counts);
  for (Index i = 0; i < ssize(values); ++i) {
    if (std::abs(values[i]) > kLargestValue)
      lindep::refuse_large_value(values[i], rows_[lines(feature)[i]], feature);
  }
}

}  // namespace lindep
