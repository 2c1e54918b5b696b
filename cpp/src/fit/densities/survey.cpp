#include "fit/densities/survey.hpp"

#include "fit/defaults.hpp"
#include "fit/densities/rank_tiles.hpp"

namespace lindep {
namespace {

constexpr Index kMostSurveyed = 384;

// The share of the observed values that equal the commonest, if over a half (Boyer and Moore's
// vote).
double majority_share(std::span<const Position> positions) {
  Position leader = kMissing;
  Index lead = 0;
  for (const Position position : positions) {
    if (position == kMissing) continue;
    if (lead == 0) leader = position;
    lead += position == leader ? 1 : -1;
  }
  const Index n_observed = ssize(positions) - std::ranges::count(positions, kMissing);
  const Index n_tied = std::ranges::count(positions, leader);
  return 2 * n_tied > n_observed ? static_cast<double>(n_tied) / static_cast<double>(n_observed)
                                 : 0;
}

// The share of a quantity's variance that lies between the classes, less what chance would give.
template <class Quantity>
double excess_between(const Position* positions, const Columns& columns, Quantity quantity) {
  Vector sums(columns.shape().n_classes);
  Vector sizes(sums.size());
  double squares = 0;
  for (Index j = 0; j < columns.shape().n_samples; ++j) {
    if (positions[j] == kMissing) continue;
    const double value = quantity(positions[j] - kPositions / 2);
    sums[columns.labels()[j]] += value;
    ++sizes[columns.labels()[j]];
    squares += value * value;
  }
  const double n = std::reduce(sizes.begin(), sizes.end());
  const double of_mean = square(std::reduce(sums.begin(), sums.end())) / n;
  if (!(squares - of_mean > 0.5)) return 0;
  double between = -of_mean;
  double n_classes = 0;
  for (Index l = 0; l < ssize(sums); ++l) {
    between += square(sums[l]) / std::max(sizes[l], 1.0);
    n_classes += static_cast<double>(sizes[l] > 0);
  }
  return between / (squares - of_mean) - (n_classes - 1) / (n - 1);
}

}  // namespace

Survey survey(const Columns& columns, Positions varying, Team& team) {
  const Index n = columns.shape().n_samples;
  Indices chosen(std::min(ssize(varying), kMostSurveyed));
  for (Index i = 0; i < ssize(chosen); ++i) chosen[i] = varying[i * ssize(varying) / ssize(chosen)];

  TileRanker ranker(columns);
  std::array<RankMap, kTileWidth> maps;
  std::vector<Position> positions(n * kTileWidth);
  double tied = 0;
  double place = 0;
  double spread = 0;
  double squares = 0;
  for (Index first = 0; first < ssize(chosen); first += kTileWidth) {
    const Index count = std::min(kTileWidth, ssize(chosen) - first);
    ranker.rank(Positions(chosen).subspan(first, count), maps.data(), positions.data());
    for (Index k = 0; k < count; ++k) {
      const Position* own = &positions[k * n];
      tied += majority_share({own, own + n});
      place += excess_between(own, columns, [](int p) { return p; });
      const double excess = excess_between(own, columns, [](int p) { return std::abs(p); });
      spread += excess;
      squares += square(excess);
    }
    team.poll();
  }
  // The excess in spread must also pass three standard errors.
  return {.mostly_tied = tied > defaults::kTiedShare * static_cast<double>(chosen.size()),
          .differ_in_spread = spread > 2 * place && spread > 3 * std::sqrt(squares)};
}

}  // namespace lindep
