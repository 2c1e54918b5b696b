#include "fit/kernels/gaps.hpp"

#include <cmath>
#include <set>

#include "fit/selection/screen.hpp"
#include "model/kernels/embedding.hpp"

namespace lindep {

Indices telling_gaps(const MatrixView& x, const Indices& view, Positions candidates,
                     Values sentinels, const Samples& samples, Team& team) {
  constexpr Index kMostCells = Index{1} << 23U;  // More rows would find only weak gaps.
  const Index width = ssize(candidates);
  if (width == 0) return {};
  MeasuredRows screen{samples.thinned(std::max<Index>(kMostCells / ssize(view), 128)), {}};
  const Index n = screen.samples.size();
  const ColumnSet whole(view);
  Vector cells(view.size());
  std::vector<float> indicators(n * width, NAN);
  for (std::int32_t j = 0; j < n; ++j) {
    const Index row = std::exchange(screen.samples.rows[j], j);
    whole.read(x, row, cells.data());
    if (std::ranges::all_of(cells, [](double value) { return std::isnan(value); })) continue;
    read_cells(x, row, candidates, cells.data());
    for (Index c = 0; c < width; ++c)
      indicators[j * width + c] =
          std::isnan(cells[c]) || cells[c] == sentinels[candidates[c]] ? 1 : 0;
  }
  Statistics statistics(width);
  measure(row_major(indicators.data(), n, width), screen, statistics.data(), team);

  const double by_chance = chance_level(degrees_of_freedom(samples), width);
  std::set<std::vector<bool>> patterns;
  Indices telling;
  for (Index c = 0; c < width; ++c) {
    if (!(statistics[c].place > by_chance)) continue;
    std::vector<bool> pattern(n);
    for (Index j = 0; j < n; ++j) pattern[j] = indicators[j * width + c] == 1;
    if (patterns.insert(std::move(pattern)).second) telling.push_back(candidates[c]);
  }
  return telling;
}

}  // namespace lindep
