// Summing cheap sources over a block of rows, so that a source is fetched once for many rows.
#pragma once

#include <array>

#include "base/team.hpp"
#include "numeric/simd.hpp"

namespace lindep {

constexpr Index kMaxBlockRows = 128;
constexpr Index kLeastScratch = 512;  ///< In doubles, however few the rows are.

/// Adds each of the lines in `size` entries, times a line of weights, to the same line of `sums`.
inline void add_products(const double* weights, Index width, const double* lines, Index size,
                         double* sums) {
  vectorized([=]() LINDEP_INLINE {
    for (Index l = 0; l < width; l += 4) {
      const Quad w = quad(weights + l);
      for (Index at = l; at < size; at += width) quad(sums + at) += w * quad(lines + at);
    }
  });
}

/// Calls `add(begin, end, scratch, sums)` for each block of rows, and adds the sums to `out`. Both
/// buffers have a padded line per row of the block, and the sums start at zero.
inline void add_by_blocks(Index n_rows, Index n_classes, Index n_sources, double* out, Team& team,
                          Callback<Index, Index, double*, double*> add) {
  const Index width = line_width(n_classes);
  const auto operations = static_cast<double>(n_rows * n_sources * n_classes);
  const auto sum_block = [&](Index begin, Index end, int worker) {
    Arena& arena = team.arena(worker);
    const Arena::Scope scope(arena);
    auto* sums = arena.zeros<double>((end - begin) * width);
    add(begin, end, arena.take<double>(std::max((end - begin) * width, kLeastScratch)), sums);
    for (Index i = begin; i < end; ++i) {
      for (Index l = 0; l < n_classes; ++l) out[i * n_classes + l] += sums[(i - begin) * width + l];
    }
  };
  team.run_blocks(n_rows, std::min(kMaxBlockRows, kMaxClasses / width), operations, sum_block);
}

}  // namespace lindep
