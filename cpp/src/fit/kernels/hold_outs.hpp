// Which training rows are left out together when they are scored.
#pragma once

#include "base/samples.hpp"
#include "model/kernels/points.hpp"

namespace lindep {

/// Sets of samples, one after another. Each place in that list is an entry.
struct HoldOuts {
  Indices samples;
  std::vector<Index> starts{0};  ///< Of each set, and then their end.
  std::vector<bool> is_scored;   ///< By entry. The others are only kept out of training.

  [[nodiscard]] Index n_sets() const { return ssize(starts) - 1; }
  [[nodiscard]] Positions set(Index s) const {
    return Positions(samples).subspan(starts[s], starts[s + 1] - starts[s]);
  }
};

/// Whether no fold trains on a class that it tests.
bool holds_out_only_whole_classes(std::span<const Split> splits, const Samples& samples);

/// Each fold leaves out all the samples that it does not train on, and scores those of its test.
HoldOuts hold_out_folds(std::span<const Split> splits, const Samples& samples, Index n_rows);

/// Each group is left out whole. `groups` has a number for each row of X, or is empty. Exact copies
/// of a row join one group too, unless the rows take so few values that copies arise by chance: new
/// rows will then have copies among the training rows as well.
HoldOuts hold_out_groups(Positions groups, const Samples& samples, std::span<const Points> views);

}  // namespace lindep
