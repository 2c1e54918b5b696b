#include "fit/ranges.hpp"

#include "base/matrix_copy.hpp"
#include "fit/defaults.hpp"
#include "fit/selection/speaks_for.hpp"
#include "model/votes/by_column.hpp"

namespace lindep {

Ranges measure_ranges(const Part& part, const std::vector<bool>& skipped) {
  const TrainingData& data = part.data;
  Ranges ranges{.n_rows = data.samples.size()};
  for (Index v = 0; Indices& view : data.layout.views()) {
    if (!skipped.empty() && skipped[v++]) continue;
    std::erase_if(view, [&](Index k) {
      return index_of(k, data.categorical) >= 0 ||
             data.layout.names.times.contains(data.layout.columns[k]);
    });
    const Index count = std::min<Index>(ssize(view), 32);
    for (Index i = 0; i < count; ++i) ranges.columns.push_back(view[i * ssize(view) / count]);
  }
  sort_unique(ranges.columns);
  const std::vector<ColumnProfile> ends = gather(part.profile.columns, ranges.columns);
  const Index n = ssize(ends);
  Vector row(n), next_lows(n, HUGE_VAL), next_highs(n, -HUGE_VAL);
  Arena arena;
  const MatrixView x = by_rows(data.x, arena);
  for (const Index i : data.samples.rows) {
    read_cells(x, i, ranges.columns, row.data());
    for (Index c = 0; c < n; ++c) {
      next_lows[c] = row[c] > ends[c].low ? std::min(next_lows[c], row[c]) : next_lows[c];
      next_highs[c] = row[c] < ends[c].high ? std::max(next_highs[c], row[c]) : next_highs[c];
    }
  }
  // One extreme that is most of the range is noted by itself, so that it hides no change of scale.
  for (Index c = 0; c < n; ++c) {
    const auto [low, high] = std::pair(ends[c].low, ends[c].high);
    const bool low_is_far =
        low != 0 && next_lows[c] < high && next_lows[c] - low > 10 * (high - next_lows[c]);
    const bool high_is_far =
        high != 0 && next_highs[c] > low && high - next_highs[c] > 10 * (next_highs[c] - low);
    ranges.lows.push_back(low_is_far ? next_lows[c] : low);
    ranges.highs.push_back(high_is_far ? next_highs[c] : high);
    ranges.extremes.push_back(low_is_far ? low : high_is_far ? high : NAN);
  }
  ranges.find_views(data.layout);
  ranges.least_sizes.assign(ranges.views.size(), 1);
  const Samples some = data.samples.thinned(defaults::kSampledRows);
  std::vector sizes(ranges.views.size(), std::vector<Vector>(some.n_classes));
  for (Index j = 0; j < some.size(); ++j) {
    read_cells(x, some.rows[j], ranges.columns, row.data());
    for (Index v = 0; v < ssize(sizes); ++v) {
      if (const double size = ranges.size_of(row, ranges.views[v]); !std::isnan(size))
        sizes[v][some.labels[j]].push_back(size);
    }
  }
  for (Index v = 0; v < ssize(sizes); ++v) {
    for (Vector& own : sizes[v]) {
      std::ranges::sort(own);
      if (!own.empty())
        ranges.least_sizes[v] = std::min(ranges.least_sizes[v], own[own.size() / 2]);
    }
  }
  return ranges;
}

void describe_features(const Part& part, FittedModel& model, Team& team,
                       const std::vector<bool>& skipped) {
  if (votes_of(model.fusion).empty()) {
    model.ranges = measure_ranges(part, skipped);
    model.metadata["speaks_for"] = speaks_for(part, up_to(part.data.x.columns), team);
    return;
  }
  Arena arena;
  const auto part_of = [&](const Indices& columns) {
    Part some = part.with_columns(take_columns(part.data.x, columns, arena), columns);
    some.profile.columns = gather(part.profile.columns, columns);
    return some;
  };
  Indices described = dense_columns(model.fusion);
  if (!described.empty()) {
    model.ranges = measure_ranges(part_of(described), skipped);
    model.ranges.columns = gather(described, model.ranges.columns);
  }
  // Votes tell which classes have a rare column. A common one may differ only in its amounts.
  for (std::int32_t k = 0; k < part.data.x.columns; ++k) {
    if (part.profile.fill(k) > defaults::kSparseFill) described.push_back(k);
  }
  sort_unique(described);
  model.metadata["speaks_for"] = speaks_for(part_of(described), described, team);
}

}  // namespace lindep
