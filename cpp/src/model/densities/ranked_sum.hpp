// The weighted sum of the ranked features' scores, for dense rows.
//
// A value first becomes a position, and then picks two lines of its table. The positions are found
// for many rows at once, or for a lone row for many features at once. The terms are added in the
// same order either way, so a row gets the same bits alone as in a batch.
//
// A lone row is bound by the bytes that it reads. So the origins are taken off once for each tile
// of features, and a missing value's term is its own origin, which cancels.
#pragma once

#include "model/densities/densities.hpp"

namespace lindep {

class RankedSum {
 public:
  /// `weights` has a padded line for each column. The result refers to the densities.
  RankedSum(const Densities& densities, const Vector& weights);

  /// Adds to a padded line of `sums` for each of at most kMaxBlockRows rows.
  void add(const MatrixView& x, Index begin, Index end, double* sums) const;

 private:
  static constexpr Index kTile = 16;  // So many features' tables stay in the first-level cache.
  struct alignas(64) Knots : RankKnots<std::array<double, kTile>> {};
  struct alignas(32) Four : std::array<double, 4> {};

  void add_row(const MatrixView& x, Index row, double* sum) const;
  void add_block(const MatrixView& x, Index begin, Index end, double* sums) const;

  /// Adds the terms of `count` features from `first`, which starts a tile. The position of the c-th
  /// in row i is `positions[c * stride + i]`.
  void add_terms(Index first, Index count, const std::int32_t* positions, Index stride,
                 Index n_rows, double* sums) const;

  const RankTables* tables_;
  Index n_classes_, width_;
  // By feature.
  Indices columns_, indices_;
  std::vector<Four> weights_;  // A padded line.
  // By tile.
  std::vector<Knots> knots_;
  Vector origins_;  // A padded line: the weighted sum of its features' origins.
};

}  // namespace lindep
