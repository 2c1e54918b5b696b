// What "auto" means. These choices may improve between releases.
#pragma once

#include "lindep/options.hpp"

namespace lindep {

constexpr double kAutoNu = 0.5;
constexpr double kAutoMaxDeviation = 2;

/// The automatic bandwidth depends on the data: see density/bandwidth.hpp.
inline DensityOptions resolved(DensityOptions options) {
  options.shrinkage = options.shrinkage.value_or(3);
  return options;
}

}  // namespace lindep
