// Training rows that are not independent: those of one group, and exact copies.
//
// Copies count as unrelated if the rows take so few values that they repeat by chance, since new
// rows will then have copies among the training rows as well.
#pragma once

#include "base/matrix.hpp"
#include "base/samples.hpp"

namespace lindep {

struct RelatedRows {
  RelatedRows() = default;

  /// `groups` has a number for each row of `x`, or is empty.
  RelatedRows(const MatrixView& x, Positions groups, const Samples& samples);

  Indices sets;  ///< By row: a number, below that of the rows, which related ones share.
  Index n_sets = 0;

  /// Whether the groups are a few that hold several classes each, as hospitals do. Their means are
  /// too few to test anything, and what a group adds to all its classes mostly cancels.
  bool are_crossed = false;
  Indices observations;  ///< What a test counts once: the sets, or if those are crossed the copies.
  Index n_observations = 0;

  /// Deals the sets into folds, class by class. A fold tests only classes that it trains on.
  [[nodiscard]] std::vector<Split> folds(const Samples& samples, Index n_folds) const;
};

}  // namespace lindep
