// What "auto" means. These choices may improve between releases.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/support.hpp"
#include "lindep/options.hpp"

namespace lindep {

constexpr double kAutoNu = 0.5;
constexpr double kAutoMaxDeviation = 2;

/// kAutoNu for equal classes, falling with the share of the rows outside the largest: once all of
/// those fit inside the margin, the LP does best by ignoring them.
inline double automatic_nu(Values log_priors) {
  const auto n_classes = static_cast<double>(log_priors.size());
  const double others = (n_classes - std::exp(std::ranges::max(log_priors))) / (n_classes - 1);
  return kAutoNu * std::max(others, 0.1);
}

/// The automatic bandwidth depends on the data: see density/bandwidth.hpp.
inline DensityOptions resolved(DensityOptions options) {
  options.shrinkage = options.shrinkage.value_or(3);
  return options;
}

}  // namespace lindep
