// Ranks many features at once, with one in each lane of a vector.
//
// A tile is 16 neighbouring columns, stored row by row as they lie in a row-major X. A sorting
// network has no branches, so it sorts all 16 for the price of one: about n log2(n)^2 / 4 pairs of
// min and max. That gives exact quantiles, whatever the ties and wild values, and so the knots of
// ranks.hpp. A second pass over the tile turns its values into positions.
#pragma once

#include "fit/densities/columns.hpp"
#include "model/densities/ranks.hpp"

namespace lindep {

using Position = std::uint16_t;

constexpr Position kMissing = kPositions + 256;
constexpr Index kTileWidth = 16;

/// Holds the scratch space of one thread.
class TileRanker {
 public:
  explicit TileRanker(const Columns& columns);

  /// How many columns to rank in one call: a stretch of each row of X, while the tiles fit a cache.
  [[nodiscard]] static Index batch_size(Index n_samples);

  /// Writes a map for each of some ascending `features`, and after one another their samples'
  /// positions. A column without values gets a constant map.
  void rank(Positions features, RankMap* maps, Position* positions);

 private:
  template <class Value>
  void rank_as(std::vector<Value>& tiles, Positions features, RankMap* maps, Position* positions);

  const Columns& columns_;
  std::vector<float> singles_;
  Vector doubles_;
};

}  // namespace lindep
