#include "fit/kernels/gaps.hpp"

#include <cmath>
#include <set>

#include "model/kernels/embedding.hpp"

namespace lindep {

Indices telling_gaps(const MatrixView& x, const Indices& view, Positions candidates,
                     Values sentinels, const MeasuredRows& rows, Team& team) {
  constexpr Index kMostCells = Index{1} << 23U;  // More rows would find only weak gaps.
  const Index width = ssize(candidates);
  if (width == 0) return {};
  Samples samples = rows.samples.thinned(std::max<Index>(kMostCells / ssize(view), 128));
  Indices groups;
  const Index n = samples.size();
  const ColumnSet whole(view);
  Vector cells(view.size());
  std::vector<float> indicators(n * width, NAN);
  for (std::int32_t j = 0; j < n; ++j) {
    const Index row = std::exchange(samples.rows[j], j);
    if (!rows.groups.empty()) groups.push_back(rows.groups[row]);
    whole.read(x, row, cells.data());
    if (std::ranges::all_of(cells, [](double value) { return std::isnan(value); })) continue;
    read_cells(x, row, candidates, cells.data());
    for (Index c = 0; c < width; ++c)
      indicators[j * width + c] =
          std::isnan(cells[c]) || cells[c] == sentinels[candidates[c]] ? 1 : 0;
  }
  Statistics statistics(width);
  measure(row_major(indicators.data(), n, width), {samples, groups}, statistics.data(), team);

  const double freedom = degrees_of_freedom(samples);
  const double by_chance = chance_level(freedom, width);
  std::set<std::vector<bool>> patterns;
  Indices distinct, telling;
  double others = 0;  // The sum of the statistics that are not beyond chance.
  for (Index c = 0; c < width; ++c) {
    std::vector<bool> pattern(n);
    for (Index j = 0; j < n; ++j) pattern[j] = indicators[j * width + c] == 1;
    if (std::isnan(statistics[c].place) || !patterns.insert(std::move(pattern)).second) continue;
    distinct.push_back(candidates[c]);
    if (statistics[c].place > by_chance) {
      telling.push_back(candidates[c]);
    } else {
      others += statistics[c].place;
    }
  }
  const auto n_others = static_cast<double>(distinct.size() - telling.size());
  return others > chance_level(freedom * n_others, 1) ? distinct : telling;
}

}  // namespace lindep
