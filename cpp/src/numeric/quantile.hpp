#pragma once

#include "base/support.hpp"

namespace lindep {

/// The largest key such that it and the larger ones hold at least `mass`, or the smallest key if
/// all together hold less. Linear time; there must be at least one key.
double upper_quantile(Values keys, Values masses, double mass);

}  // namespace lindep
