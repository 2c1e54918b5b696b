// Sorts many columns at once, with one in each lane of a vector.
//
// A tile is 16 neighbouring columns, stored row by row as they lie in a row-major X. A sorting
// network has no branches, so it sorts all 16 for the price of one: about n log2(n)^2 / 4 pairs of
// min and max. That gives exact quantiles, whatever the ties and wild values.
#pragma once

#include <array>
#include <bit>
#include <limits>

#include "base/arena.hpp"
#include "base/matrix.hpp"
#include "numeric/simd.hpp"

namespace lindep {

constexpr Index kTileWidth = 16;

/// How many columns to load at once: a stretch of each row of X, while the tiles fit a cache.
inline Index tiled_columns(Index n_rows) {
  return kTileWidth * std::clamp<Index>(8192 / n_rows, 1, 8);
}

template <class Number>
using Lanes = std::array<Number, kTileWidth>;

inline Index padded_rows(Index n) {
  return static_cast<Index>(std::bit_ceil(std::max<std::size_t>(n, 8)));
}

// Pairs of rows to put in order, one after another.
template <std::size_t kSize>
using Network = std::array<std::array<int, 2>, kSize>;

// clang-format off
inline constexpr Network<1> kOrderTwo{{{0, 1}}};
inline constexpr Network<4> kMergeFour{{{0, 2}, {1, 3}, {0, 1}, {2, 3}}};
inline constexpr Network<12> kMergeEight{{{0, 4}, {1, 5}, {2, 6}, {3, 7}, {0, 2}, {1, 3}, {4, 6}, {5, 7},
                                          {0, 1}, {2, 3}, {4, 5}, {6, 7}}};
inline constexpr Network<19> kSortEight{{{0, 1}, {2, 3}, {4, 5}, {6, 7}, {0, 2}, {1, 3}, {4, 6}, {5, 7},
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

/// Fills `sorted`, which has `padded_rows(n)`, with the missing values last. Returns how many each
/// lane has observed.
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

/// Copies some rows of the columns from `begin` to `end` into tiles. The lanes past the last column
/// get zeros.
template <class Value>
Value* load_tiles(const Dense<Value>& x, Positions rows, Index begin, Index end, Arena& arena) {
  constexpr Index kRowsAhead = 8;
  const Index n = ssize(rows);
  auto* tiles = arena.take<Value>(n * round_up(end - begin, kTileWidth));
  const auto row = [&](Index j) { return x.values + rows[j] * x.row_stride; };
  const Index n_whole = x.column_stride == 1 ? (end - begin) / kTileWidth : 0;
  for (Index j = 0; j < n && n_whole > 0; ++j) {
    if (j + kRowsAhead < n) prefetch(row(j + kRowsAhead) + begin, end - begin);
    for (Index t = 0; t < n_whole; ++t)
      std::memcpy(tiles + (t * n + j) * kTileWidth, row(j) + begin + t * kTileWidth,
                  sizeof(Lanes<Value>));
  }
  for (Index first = begin + n_whole * kTileWidth; first < end; first += kTileWidth) {
    Value* to = tiles + (first - begin) * n;
    for (Index j = 0; j < n; ++j) {
      for (Index k = first; k < first + kTileWidth; ++k)
        *to++ = k < end ? row(j)[k * x.column_stride] : 0;
    }
  }
  return tiles;
}

/// A tile, and each of its lanes in order.
template <class Value>
struct SortedTile {
  SortedTile(const Value* tile, Index n_rows, Arena& arena)
      : cells(tile),
        sorted(arena.take<Value>(padded_rows(n_rows) * kTileWidth)),
        n_observed(sort_tile(tile, n_rows, sorted)) {}

  /// A function from i to a lane's i-th smallest value.
  [[nodiscard]] auto in_order(Index lane) const {
    return [first = sorted + lane](Index i) -> double { return first[i * kTileWidth]; };
  }

  const Value* cells;
  Value* sorted;
  Lanes<std::int32_t> n_observed;
};

/// Calls `use(tile, first, width)` on a SortedTile for each 16 of some columns of a dense matrix.
template <class Value, class Use>
void for_each_tile(const Dense<Value>& x, Positions rows, Index begin, Index end, Arena& arena,
                   const Use& use) {
  const Arena::Scope scope(arena);
  const Value* tiles = load_tiles(x, rows, begin, end, arena);
  for (Index first = begin; first < end; first += kTileWidth) {
    const Arena::Scope of_tile(arena);
    use(SortedTile(tiles + (first - begin) * ssize(rows), ssize(rows), arena), first,
        std::min(kTileWidth, end - first));
  }
}

}  // namespace lindep
