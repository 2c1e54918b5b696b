// What "auto" means, for Python and C++ alike. These choices may improve between releases.
#pragma once

#include "base/samples.hpp"
#include "lindep/options.hpp"
#include "lp/problem/problem.hpp"
#include "sources/density/columns.hpp"

namespace lindep {

/// The paper's LP, which is LCDM's unless another is asked for.
constexpr Setting kPaperSetting{.nu = 0.5, .max_deviation = 1};

/// For fusing classifiers.
struct ClassifierDefaults {
  static constexpr Link kLink = Link::log;
  static Setting setting(const Samples& samples);
};

/// For the LP that follows the source weights.
struct BlendDefaults {
  static Setting setting(const Samples& samples);
};

/// For fusing features. The choices follow from the number of features per row of a class.
class FeatureDefaults {
 public:
  static constexpr Link kLink = Link::linear;

  explicit FeatureDefaults(const Columns& columns);

  [[nodiscard]] double widening() const { return widening_; }  ///< Of the automatic bandwidth.
  [[nodiscard]] Setting setting(Values log_priors) const;
  [[nodiscard]] DensityOptions resolved(DensityOptions options) const;

 private:
  [[nodiscard]] double wideness() const;

  double widening_;
};

}  // namespace lindep
