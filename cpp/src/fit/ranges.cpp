#include "fit/ranges.hpp"

#include <cmath>

#include "base/matrix_copy.hpp"
#include "fit/sentinels.hpp"

namespace lindep {

Ranges measure_ranges(const Part& part) {
  constexpr Index kPerView = 32;
  const auto& [data, settings] = part;
  Ranges ranges;
  for (Indices& view : data.layout.views()) {
    std::erase_if(view, [&](Index k) {
      return std::ranges::binary_search(part.settings.density.categorical, k) ||
             part.data.layout.names.times.contains(part.data.layout.columns[k]);
    });
    const Index count = std::min(ssize(view), kPerView);
    for (Index i = 0; i < count; ++i) ranges.columns.push_back(view[i * ssize(view) / count]);
  }
  std::ranges::sort(ranges.columns);
  ranges.columns.erase(std::unique(ranges.columns.begin(), ranges.columns.end()),
                       ranges.columns.end());
  const Index n = ssize(ranges.columns);
  ranges.lows.assign(n, HUGE_VAL);
  ranges.highs.assign(n, -HUGE_VAL);
  Arena arena;
  const MatrixView x = by_rows(data.x, arena);
  ranges.sentinels = find_sentinels(x, ranges.columns, data.samples);
  Vector row(n);
  for (const Index i : data.samples.rows) {
    read_cells(x, i, ranges.columns, row.data());
    for (Index c = 0; c < n; ++c) {
      if (row[c] == ranges.sentinels[c]) continue;
      ranges.lows[c] = std::min(ranges.lows[c], row[c]);
      ranges.highs[c] = std::max(ranges.highs[c], row[c]);
    }
  }
  ranges.n_rows = data.samples.size();
  return ranges;
}

}  // namespace lindep
