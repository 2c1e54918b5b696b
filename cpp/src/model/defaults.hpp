// What "auto" means. These choices may improve between releases.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/support.hpp"
#include "density/bandwidth.hpp"
#include "lindep/options.hpp"

namespace lindep {

constexpr double kAutoNu = 0.5;
constexpr double kAutoMaxDeviation = 1;

/// kAutoNu for equal classes, falling with the share of the rows outside the largest: once all of
/// those fit inside the margin, the LP does best by ignoring them.
inline double automatic_nu(Values log_priors) {
  const auto n_classes = static_cast<double>(log_priors.size());
  const double others = (n_classes - std::exp(std::ranges::max(log_priors))) / (n_classes - 1);
  return kAutoNu * std::max(others, 0.1);
}

/// LFDM's choices, which follow from the number of features per row of a class.
struct Automatic {
  explicit Automatic(const Columns& columns) : widening(automatic_widening(columns)) {}

  /// 0 while a class has as many rows as there are features, and 1 from four features per row. Wide
  /// data gain from more shrinkage and freer weights; few features would collapse onto one or two.
  [[nodiscard]] double wideness() const { return std::min(widening - 1, 1.0); }

  [[nodiscard]] double max_deviation() const { return kAutoMaxDeviation + wideness(); }

  [[nodiscard]] DensityOptions resolved(DensityOptions options) const {
    if (!options.shrinkage) options.shrinkage = 0.5 + 2.5 * wideness();
    return options;
  }

  double widening;  ///< Of the automatic bandwidth.
};

}  // namespace lindep
