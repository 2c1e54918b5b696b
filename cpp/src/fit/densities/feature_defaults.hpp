// What "auto" means for LFDM. The choices follow from the shape of the data, and may improve
// between releases. docs/settings.md states the rules, and docs/method.md the reasons.
//
// A shrinkage of zero is the paper's, and leaves the other additions to the paper off as well.
#pragma once

#include "fit/densities/training.hpp"
#include "fit/fusion/fuse.hpp"

namespace lindep {

/// Whether a setting lets the weights stray further than the paper does. Only then do wide data get
/// signed weights and offsets, and keep each row's own kernel.
bool frees_weights(FusionOptions::Choice choice);

class FeatureDefaults {
 public:
  /// The path's settings must agree on `frees_weights`. `density` must outlive this, and any copy
  /// of its plan.
  FeatureDefaults(const Columns& columns, const DensityOptions& density,
                  const FusionOptions& fusion, Team& team);

  [[nodiscard]] const DensityPlan& plan() const { return plan_; }

  struct Choice {
    Setting setting;
    Vector slack_costs{};  ///< If they are not the fuser's.
    Vector summed{};       ///< The sum rule's scores, classes by samples, if the choice took them.
  };
  [[nodiscard]] Choice setting(const TrainingScores& scores, const Outcomes& outcomes,
                               Team& team) const;

  /// Whether the temperature comes from feature_calibration.hpp.
  [[nodiscard]] bool calibrates() const { return plan_.shrinkage > 0; }
  [[nodiscard]] bool fits_offsets() const { return fits_offsets_; }

 private:
  FusionOptions::Choice asked_;  // What every setting of the path gives.
  DensityPlan plan_;
  bool signed_weights_;
  bool fits_offsets_;
  bool follows_errors_;
  double max_deviation_;
};

}  // namespace lindep
