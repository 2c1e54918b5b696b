#include "fit/densities/rank_tiles.hpp"

#include "numeric/tiles.hpp"

namespace lindep {
namespace {

// Writes the positions of the first `width` lanes, one lane after another.
template <class Value>
void locate_tile(const Value* tile, Index n, const RankKnots<Lanes<double>>& knots, Index width,
                 Position* out) {
  widely_vectorized([=]() LINDEP_INLINE {
    constexpr Index kRows = 32;  // A cache line of each lane's positions.
    std::array<Lanes<std::int32_t>, kRows> found;
    for (Index first = 0; first < n; first += kRows) {
      const Index count = std::min(kRows, n - first);
      for (Index j = 0; j < count; ++j) {
#pragma omp simd
        for (Index lane = 0; lane < kTileWidth; ++lane) {
          const double position =
              position_of(tile[(first + j) * kTileWidth + lane], knots,
                          [=](const Lanes<double>& all) LINDEP_INLINE { return all[lane]; });
          found[j][lane] = static_cast<std::int32_t>(position < kMissing ? position : kMissing);
        }
      }
      for (Index lane = 0; lane < width; ++lane) {
        for (Index j = 0; j < count; ++j)
          out[lane * n + first + j] = static_cast<Position>(found[j][lane]);
      }
    }
  });
}

}  // namespace

void rank_columns(const Columns& columns, Index begin, Index end, RankMap* maps,
                  Position* positions, Arena& arena) {
  const Index n = columns.shape().n_samples;
  const auto rank_tile = [&](const auto& tile, Index first, Index width) {
    RankKnots<Lanes<double>> knots{};
    for (Index lane = 0; lane < width; ++lane) {
      const auto value = tile.in_order(lane);
      const Index count = tile.n_observed[lane];
      if (count > 0 && std::max(-value(0), value(count - 1)) > kLargestValue) [[unlikely]]
        columns.refuse_large_value(first + lane);
      const RankMap& map = *maps++ = count > 0 ? RankMap::of(count, value) : RankMap{};
      for (int i = 0; i < kKnots; ++i) knots.values[i][lane] = map.values[i];
      for (int i = 0; i + 1 < kKnots; ++i) knots.slopes[i][lane] = map.slopes[i];
      knots.first[lane] = map.first;
    }
    locate_tile(tile.cells, n, knots, width, positions + (first - begin) * n);
  };
  if (is_dense(columns.matrix())) {
    return with_dense(columns.matrix(), [&](const auto& dense) {
      for_each_tile(dense, columns.rows(), begin, end, arena, rank_tile);
    });
  }
  Vector cells(n * (end - begin)), values, counts;
  for (Index k = begin; k < end; ++k) {
    columns.read(k, values, counts);
    const Positions lines = columns.lines(k);
    for (Index i = 0; i < ssize(lines) && lines[i] < n; ++i)
      cells[(k - begin) * n + lines[i]] = values[i];
  }
  for_each_tile(
      Dense<double>{cells.data(), 1, n}, up_to(n), 0, end - begin, arena,
      [&](const auto& tile, Index first, Index width) { rank_tile(tile, begin + first, width); });
}

}  // namespace lindep
