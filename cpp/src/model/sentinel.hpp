// A number such as -999 that stands for a missing value.
#pragma once

#include <cmath>

namespace lindep {

/// Either may have been rounded to single precision. A NaN matches nothing.
inline bool is_sentinel(double value, double sentinel) {
  return std::abs(value - sentinel) <= 1e-7 * std::abs(sentinel);
}

}  // namespace lindep
