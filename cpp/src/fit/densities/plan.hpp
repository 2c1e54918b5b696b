// How to fit the densities: DensityOptions with every automatic choice made.
#pragma once

#include "fit/densities/bandwidth.hpp"

namespace lindep {

struct DensityPlan {
  const DensityOptions* options = nullptr;  ///< For the bandwidth, kernel, exact and categorical.
  double shrinkage = 0;
  double widening = 1;                  ///< Of the pooled rule.
  std::optional<RankRule> rank_rule{};  ///< If present, it stands in for any other.
  bool ranks = false;
  /// Even without `ranks`, rank each feature whose ranks separate the classes better.
  bool ranks_skewed = false;
  bool shrinks_by_gaps = false;
  bool hold = false;
  bool leave_one_out = false;
  bool centre = false;
  std::optional<Link> link{};  ///< Without one, the training scores are the posteriors themselves.

  /// For a feature that this share of the rows have. The LP sees little of the harm that one which
  /// few rows have would do to new rows that have it.
  [[nodiscard]] double shrinkage_for(double observed) const {
    return shrinks_by_gaps ? shrinkage / square(observed) : shrinkage;
  }
};

}  // namespace lindep
