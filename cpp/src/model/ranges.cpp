#include "model/ranges.hpp"

#include <cmath>

#include "base/matrix_copy.hpp"
#include "model/sentinel.hpp"

namespace lindep {

double Ranges::size_of(Values row, Positions some) const {
  double sum = 0;
  Index n_seen = 0;
  for (const Index c : some) {
    if (std::isnan(row[c])) continue;
    ++n_seen;
    sum += lows[c] < highs[c] ? std::min(std::abs(row[c]) / std::max(-lows[c], highs[c]), 1.0) : 0;
  }
  return 2 * n_seen > ssize(some) ? sum / static_cast<double>(n_seen) : NAN;
}

void Ranges::warn(const MatrixView& x, const Layout& layout, Team& team) const {
  constexpr Index kMostRows = 64;
  constexpr double kLeastCells = 20;
  // By chance, a new value lies outside those of n rows with the probability 2 / (n + 1).
  const double most = 0.4 + 2 / static_cast<double>(n_rows + 1);
  const Index n = ssize(columns);
  const Index count = std::min(x.rows, kMostRows);
  if (static_cast<double>(count * n) < kLeastCells || count < 4) return;
  const Arena::Scope scope(team.arena(0));
  const MatrixView rows = by_rows(x, team.arena(0));
  Vector row(n), n_seen(n), n_outside(n), n_far(n);
  Indices n_small(least_sizes.size());
  for (Index i = 0; i < count; ++i) {
    read_cells(rows, i * x.rows / count, columns, row.data());
    for (Index v = 0; v < ssize(n_small); ++v) {
      const double size = size_of(row, views[v]);
      n_small[v] += 0 < size && size < least_sizes[v] / 2 ? 1 : 0;
    }
    for (Index c = 0; c < n; ++c) {
      if (std::isnan(row[c]) || is_sentinel(row[c], extremes[c]) || !(lows[c] < highs[c])) continue;
      ++n_seen[c];
      n_outside[c] += row[c] < lows[c] || row[c] > highs[c] ? 1 : 0;
      n_far[c] += std::max(lows[c] - row[c], row[c] - highs[c]) > highs[c] - lows[c] ? 1 : 0;
    }
  }

  std::string names;
  for (Index v = 0; const Indices& view : views) {
    double seen = 0;
    double outside = 0;
    double in_other_units = 0;
    for (const Index c : view) {
      seen += n_seen[c];
      outside += n_outside[c];
      in_other_units += n_far[c] > 0.9 * n_seen[c] ? n_seen[c] : 0;
    }
    const bool has_shrunk = v < ssize(n_small) && 10 * n_small[v] > 9 * count;
    if (seen >= kLeastCells &&
        (outside > most * seen || in_other_units >= 0.1 * seen || has_shrunk))
      names += message(names.empty() ? "'" : ", '", layout.view_name(v), "'");
    ++v;
  }
  if (names.empty()) return;
  team.warn(message("The values of the views ", names,
                    " lie mostly outside their training range, in all or in some columns, or are "
                    "all far smaller, so the ",
                    "predictions are unreliable. ",
                    "Are they on another scale, such as standardised or not logged?"));
}

}  // namespace lindep
