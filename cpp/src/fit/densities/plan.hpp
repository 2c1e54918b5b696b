// How to fit the densities and their weights, with every automatic choice made.
#pragma once

#include "fit/densities/bandwidth.hpp"

namespace lindep {

struct DensityPlan {
  const DensityOptions* options = nullptr;  ///< For the bandwidth, the kernel and `exact`.
  Indices categorical{};
  double shrinkage = 0;
  double widening = 1;                  ///< Of the automatic rule.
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
    return shrinks_by_gaps && observed < 1 && rule("shrinkage by gaps")
               ? shrinkage / square(observed)
               : shrinkage;
  }
};

struct WeightPlan {
  Setting setting;              ///< For what the options leave open.
  bool follows_errors = false;  ///< Whether error_rule.hpp replaces that setting.
  bool calibrates = false;      ///< Whether the temperature comes from feature_calibration.hpp.
  bool fits_offsets = false;
};

}  // namespace lindep
