#include "sources/density/rank_tiles.hpp"

#include <bit>
#include <limits>
#include <memory>

#include "base/matrix.hpp"

namespace lindep {
namespace {

template <class Number>
using Lanes = std::array<Number, kTileWidth>;

// Batcher's odd-even merge sort of each lane. Merging as soon as two halves are ready keeps most of
// the work in the first-level cache. Rows past the end count as infinite, and so never move.
template <class Value>
LINDEP_INLINE inline void sort_lanes(Value* tile, Index n) {
  const auto order = [=](Index first, Index gap) LINDEP_INLINE {
    for (Index row = first; row < std::min(first + gap, n - gap); ++row) {
      Value* low = tile + row * kTileWidth;
      Value* high = low + gap * kTileWidth;
#pragma omp simd
      for (Index lane = 0; lane < kTileWidth; ++lane) {
        const Value a = low[lane];
        const Value b = high[lane];
        low[lane] = a < b ? a : b;
        high[lane] = b < a ? a : b;
      }
    }
  };
  const auto padded = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(n)));
  for (Index end = 2; end <= padded; end += 2) {
    for (Index size = 2; (end & (size - 1)) == 0; size *= 2) {
      order(end - size, size / 2);
      for (Index gap = size / 4; gap > 0; gap /= 2) {
        for (Index first = end - size + gap; first + gap < std::min(end, n); first += 2 * gap)
          order(first, gap);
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
  tiles.resize((ceil_div(ssize(features), kTileWidth) + 1) * tile_size + kTileWidth);
  void* start = tiles.data();
  std::size_t room = tiles.size() * sizeof(Value);
  auto* sorted = static_cast<Value*>(std::align(64, 0, start, room));
  const Value* tile = sorted + tile_size;
  load_tiles(columns_, features, sorted + tile_size);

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
