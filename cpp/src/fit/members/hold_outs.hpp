// Which training rows are left out together when they are scored.
#pragma once

#include "fit/options.hpp"

namespace lindep {

/// Sets of samples, one after another. Each position in that list is an entry.
struct HoldOuts {
  Indices samples;
  std::vector<Index> starts{0};  ///< Of each set, and then their end.
  std::vector<bool> is_scored;   ///< By entry. The others are only kept out of training.

  [[nodiscard]] Index n_sets() const { return ssize(starts) - 1; }
  [[nodiscard]] Positions set(Index s) const {
    return Positions(samples).subspan(starts[s], starts[s + 1] - starts[s]);
  }

  /// The same sets, of only the first n samples.
  [[nodiscard]] HoldOuts among_first(Index n) const;

  /// One of the sets.
  [[nodiscard]] HoldOuts only(Index s) const {
    return {{set(s).begin(), set(s).end()},
            {0, ssize(set(s))},
            {is_scored.begin() + starts[s], is_scored.begin() + starts[s + 1]}};
  }
};

/// For some of the part's samples, in any order.
///
/// Each split leaves out all the samples that it does not train on, and scores those of its test.
/// Without splits, related rows are left out together.
HoldOuts hold_out(const Part& part, const Samples& samples);

/// The same, but without splits the related rows are dealt into a few folds.
HoldOuts hold_out_in_folds(const Part& part, const Samples& samples);

/// Whether no split trains on a class that it tests.
bool holds_out_only_whole_classes(std::span<const Split> splits, const Samples& samples);

}  // namespace lindep
