// What "auto" means for LFDM. The choices follow from the shape of the data, and may improve
// between releases. docs/method.md gives the reasons at length.
#pragma once

#include "fusion/fuse.hpp"
#include "sources/density/columns.hpp"
#include "sources/density/plan.hpp"

namespace lindep {

class FeatureDefaults {
 public:
  /// `density` must outlive this, and any copy of its plan.
  FeatureDefaults(const Columns& columns, const DensityOptions& density,
                  const FusionOptions& fusion, Team& team);

  [[nodiscard]] const DensityPlan& plan() const { return plan_; }
  [[nodiscard]] Setting setting(Values log_priors) const;

  /// Whether the temperature comes from fusion/feature_calibration.hpp.
  [[nodiscard]] bool calibrates() const { return automatic_box_; }
  [[nodiscard]] bool fits_offsets() const { return fits_offsets_; }

 private:
  DensityPlan plan_;
  bool automatic_box_;  // No max_deviation was given.
  bool signed_weights_;
  bool fits_offsets_;
  double max_deviation_;
};

}  // namespace lindep
