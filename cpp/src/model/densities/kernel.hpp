// The four kernels, each with variance 1, so that a bandwidth is always a standard deviation.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "lindep/options.hpp"
#include "numeric/elementary.hpp"

namespace lindep {

constexpr double kGaussianPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
constexpr double kRoot5 = 2.2360679774997897;
constexpr double kRoot6 = std::numbers::sqrt2 * std::numbers::sqrt3;

/// Runs `loop(shape)` vectorised, where `shape(z)` is the kernel's density at z.
template <class Loop>
void with_kernel(Kernel kernel, Loop loop) {
  const auto run = [&](auto shape) { vectorized([=]() LINDEP_INLINE { loop(shape); }); };
  switch (kernel) {
    case Kernel::gaussian:
      run([](double z) LINDEP_INLINE { return kGaussianPeak * exp_negative(-0.5 * z * z); });
      break;
    case Kernel::epanechnikov:
      run([](double z) LINDEP_INLINE { return 0.15 / kRoot5 * std::max(5 - z * z, 0.0); });
      break;
    case Kernel::box:
      run([](double z) LINDEP_INLINE {
        return std::abs(z) <= std::numbers::sqrt3 ? 0.5 * std::numbers::inv_sqrt3 : 0.0;
      });
      break;
    case Kernel::triangle:
      run([](double z) LINDEP_INLINE { return std::max(kRoot6 - std::abs(z), 0.0) * (1. / 6); });
      break;
  }
}

/// The distance in bandwidths past which the kernel is below the share `negligible` of its peak.
inline double kernel_reach(Kernel kernel, double negligible) {
  if (kernel == Kernel::gaussian) {
    return std::sqrt(-2 * std::log(std::clamp(negligible, 1e-307, 1e-4)));
  }
  return 2.45;  // The widest of the others is the triangle, which ends at sqrt(6).
}

}  // namespace lindep
