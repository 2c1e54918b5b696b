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

/// 0 while a class has as many rows as there are features, and 1 from four features per row. Wide
/// data gain from more shrinkage and freer weights; few features would collapse onto one or two.
inline double wideness(const Columns& columns) {
  return std::min(automatic_widening(columns) - 1, 1.0);
}

inline double automatic_max_deviation(const Columns& columns) {
  return kAutoMaxDeviation + wideness(columns);
}

/// The automatic bandwidth depends on the data: see density/bandwidth.hpp.
inline DensityOptions resolved(DensityOptions options, const Columns& columns) {
  if (!options.shrinkage) options.shrinkage = 0.5 + 2.5 * wideness(columns);
  return options;
}

}  // namespace lindep
