#include "fit/densities/rank_tiles.hpp"

#include <bit>
#include <limits>
#include <memory>

#include "base/matrix.hpp"

namespace lindep {
namespace {

template <class Number>
using Lanes = std::array<Number, kTileWidth>;

Index padded_rows(Index n) {
  return static_cast<Index>(std::bit_ceil(std::max<std::size_t>(n, 8)));
}

// Pairs of rows to put in order, one after another.
template <std::size_t kSize>
using Network = std::array<std::array<int, 2>, kSize>;

// clang-format off
constexpr Network<1> kOrderTwo{{{0, 1}}};
constexpr Network<4> kMergeFour{{{0, 2}, {1, 3}, {0, 1}, {2, 3}}};
constexpr Network<12> kMergeEight{{{0, 4}, {1, 5}, {2, 6}, {3, 7}, {0, 2}, {1, 3}, {4, 6}, {5, 7},
                                   {0, 1}, {2, 3}, {4, 5}, {6, 7}}};
constexpr Network<19> kSortEight{{{0, 1}, {2, 3}, {4, 5}, {6, 7}, {0, 2}, {1, 3}, {4, 6}, {5, 7},
                                  {1, 2}, {5, 6}, {0, 4}, {1, 5}, {2, 6}, {3, 7}, {2, 4}, {3, 5},
                                  {1, 2}, {3, 4}, {5, 6}}};
// clang-format on

template <const auto& kNetwork, int kRows, class Value>
LINDEP_INLINE inline void exchange_lane(Value* first, Index stride) {
  std::array<Value, kRows> rows;
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) rows[i] = first[i * stride];
#pragma GCC unroll 19
  for (const auto& [low, high] : kNetwork) {
    const Value a = rows[low];
    const Value b = rows[high];
    rows[low] = a < b ? a : b;
    rows[high] = b < a ? a : b;
  }
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) first[i * stride] = rows[i];
}

// Runs a network in registers, on rows that are `gap` apart.
template <const auto& kNetwork, class Value>
LINDEP_INLINE inline void exchange(Value* first, Index gap) {
  constexpr int kRows = kNetwork.size() > 4 ? 8 : kNetwork.back()[1] + 1;
#pragma omp simd
  for (Index lane = 0; lane < kTileWidth; ++lane)
    exchange_lane<kNetwork, kRows>(first + lane, gap * kTileWidth);
}

// Batcher's bitonic sort of each lane. Merging as soon as two halves are ready keeps most of the
// work in the first-level cache. The rows from n to the next power of two must be infinite, and
// stay so.
template <class Value>
LINDEP_INLINE inline void sort_lanes(Value* tile, Index n) {
  for (Index end = 8; end <= padded_rows(n); end += 8) {
    if (end - 8 < n) exchange<kSortEight>(tile + (end - 8) * kTileWidth, 1);
    for (Index size = 16; (end & (size - 1)) == 0; size *= 2) {
      const Index first = end - size;
      if (first + size / 2 >= n) continue;
      for (Index low = first, high = end - 1; low < high; ++low, --high) {
        if (high < n) exchange<kOrderTwo>(tile + low * kTileWidth, high - low);
      }
      // The rest of the merge halves the distance each time. Three such steps share one pass.
      for (Index span = size / 2; span > 1;) {
        const Index n_rows = span == 4 || span == 16 ? 4 : 8;
        const Index gap = span / n_rows;
        for (Index block = first; block < std::min(end, n); block += span) {
          for (Index row = block; row < block + gap; ++row) {
            Value* at = tile + row * kTileWidth;
            n_rows == 8 ? exchange<kMergeEight>(at, gap) : exchange<kMergeFour>(at, gap);
          }
        }
        span = gap;
      }
    }
  }
}

// Fills `sorted`, with the missing values last, and returns how many each lane has observed.
template <class Value>
Lanes<std::int32_t> sort_tile(const Value* tile, Index n, Value* sorted) {
  return widely_vectorized([=]() LINDEP_INLINE {
    Lanes<std::int32_t> n_observed{};
    for (Index at = 0; at < n * kTileWidth; at += kTileWidth) {
#pragma omp simd
      for (Index lane = 0; lane < kTileWidth; ++lane) {
        const Value value = tile[at + lane];
        sorted[at + lane] = std::isnan(value) ? std::numeric_limits<Value>::infinity() : value;
        n_observed[lane] += std::isnan(value) ? 0 : 1;
      }
    }
    std::fill(sorted + n * kTileWidth, sorted + padded_rows(n) * kTileWidth,
              std::numeric_limits<Value>::infinity());
    sort_lanes(sorted, n);
    return n_observed;
  });
}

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

// Copies some columns into tiles. The lanes past the last keep whatever they held.
template <class Value>
void load_tiles(const Columns& columns, Positions features, Value* tiles) {
  const Index begin = features.front();
  const Index end = features.back() + 1;
  const Index n = columns.shape().n_samples;
  const auto* dense = std::get_if<Dense<Value>>(&columns.matrix().storage);
  if (dense != nullptr && dense->column_stride == 1 && end - begin == ssize(features)) {
    constexpr Index kRowsAhead = 8;
    const auto row = [&](Index j) { return dense->values + columns.row(j) * dense->row_stride; };
    for (Index j = 0; j < n; ++j) {
      if (j + kRowsAhead < n) prefetch(row(j + kRowsAhead) + begin, end - begin);
      Value* to = tiles + j * kTileWidth;
      Index k = begin;
      for (; k + kTileWidth <= end; k += kTileWidth, to += n * kTileWidth)
        std::memcpy(to, row(j) + k, sizeof(Lanes<Value>));
      std::copy(row(j) + k, row(j) + end, to);
    }
    return;
  }
  Vector values;
  Vector counts;
  for (Index k = 0; k < ssize(features); ++k) {
    columns.read(features[k], values, counts);
    const Positions lines = columns.lines(features[k]);
    Value* lane = tiles + k / kTileWidth * n * kTileWidth + k % kTileWidth;
    for (Index j = 0; columns.shape().n_groups > 0 && j < n; ++j) lane[j * kTileWidth] = 0;
    for (Index i = 0; i < ssize(lines) && lines[i] < n; ++i)
      lane[lines[i] * kTileWidth] = static_cast<Value>(values[i]);
  }
}

}  // namespace

TileRanker::TileRanker(const Columns& columns) : columns_(columns) {}

Index TileRanker::batch_size(Index n_samples) {
  return kTileWidth * std::clamp<Index>(8192 / n_samples, 1, 8);
}

void TileRanker::rank(Positions features, RankMap* maps, Position* positions) {
  if (std::holds_alternative<Dense<float>>(columns_.matrix().storage)) {
    rank_as(singles_, features, maps, positions);
  } else {
    rank_as(doubles_, features, maps, positions);
  }
}

template <class Value>
void TileRanker::rank_as(std::vector<Value>& tiles, Positions features, RankMap* maps,
                         Position* positions) {
  const Index n = columns_.shape().n_samples;
  const Index tile_size = n * kTileWidth;
  const Index sorted_size = padded_rows(n) * kTileWidth;
  tiles.resize(ceil_div(ssize(features), kTileWidth) * tile_size + sorted_size + kTileWidth);
  void* start = tiles.data();
  std::size_t room = tiles.size() * sizeof(Value);
  auto* sorted = static_cast<Value*>(std::align(64, 0, start, room));
  const Value* tile = sorted + sorted_size;
  load_tiles(columns_, features, sorted + sorted_size);

  for (Index first = 0; first < ssize(features); first += kTileWidth, tile += tile_size) {
    const Index width = std::min(kTileWidth, ssize(features) - first);
    const Lanes<std::int32_t> n_observed = sort_tile(tile, n, sorted);
    RankKnots<Lanes<double>> knots{};
    for (Index lane = 0; lane < width; ++lane) {
      const auto value = [=](Index i) -> double { return sorted[i * kTileWidth + lane]; };
      const Index count = n_observed[lane];
      if (count > 0 && std::max(-value(0), value(count - 1)) > kLargestValue) [[unlikely]]
        columns_.refuse_large_value(features[first + lane]);
      const RankMap& map = maps[first + lane] = count > 0 ? RankMap::of(count, value) : RankMap{};
      for (int i = 0; i < kKnots; ++i) knots.values[i][lane] = map.values[i];
      for (int i = 0; i + 1 < kKnots; ++i) knots.slopes[i][lane] = map.slopes[i];
      knots.first[lane] = map.first;
    }
    locate_tile(tile, n, knots, width, positions + first * n);
  }
}

}  // namespace lindep
