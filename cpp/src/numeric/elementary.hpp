// exp and log without branches or calls, so that loops over them vectorise.
#pragma once

#include <bit>
#include <cstdint>
#include <numbers>

#include "numeric/simd.hpp"

namespace lindep {

/// e^x for x <= 0 or not far above, to a relative 1e-12; exactly 0 below -708.
LINDEP_INLINE inline double exp_negative(double x) {
  // Adding 1.5 * 2^52 rounds to an integer n and leaves it in the low bits: e^x = 2^n e^r.
  constexpr double kRound = 0x1.8p52;
  const double shifted = x * std::numbers::log2e + kRound;
  const double r = x - (shifted - kRound) * std::numbers::ln2;
  // Taylor's series, split into even and odd terms to halve the chain of dependencies.
  const double r2 = r * r;
  const double even =
      1 +
      r2 * (1. / 2 + r2 * (1. / 24 + r2 * (1. / 720 + r2 * (1. / 40320 + r2 * (1. / 3628800)))));
  const double odd = 1 + r2 * (1. / 6 + r2 * (1. / 120 + r2 * (1. / 5040 + r2 * (1. / 362880))));
  const std::uint64_t scaled =
      std::bit_cast<std::uint64_t>(even + r * odd) + (std::bit_cast<std::uint64_t>(shifted) << 52U);
  return x < -708 ? 0 : std::bit_cast<double>(scaled);
}

/// The same in single precision, to a relative 2e-7. It is 0 below -40, so that the product of two
/// results is never subnormal, which is slow.
LINDEP_INLINE inline float exp_negative(float x) {
  constexpr float kRound = 0x1.8p23F;
  const float shifted = x * std::numbers::log2e_v<float> + kRound;
  const float r = x - (shifted - kRound) * std::numbers::ln2_v<float>;
  const float series =
      1 +
      r * (1 + r * (1.F / 2 + r * (1.F / 6 + r * (1.F / 24 + r * (1.F / 120 + r * (1.F / 720))))));
  const std::uint32_t scaled =
      std::bit_cast<std::uint32_t>(series) + (std::bit_cast<std::uint32_t>(shifted) << 23U);
  return x < -40 ? 0 : std::bit_cast<float>(scaled);
}

/// The logarithm of a positive normal number, to an absolute 1e-14.
LINDEP_INLINE inline double log_positive(double x) {
  // x = 2^n m with m in [sqrt(1/2), sqrt(2)), and log m = 2 atanh((m - 1) / (m + 1)).
  constexpr auto kOne = std::bit_cast<std::uint64_t>(1.0);
  constexpr auto kRootHalf = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const std::uint64_t biased = (bits + (kOne - kRootHalf)) >> 52U;
  const double n = std::bit_cast<double>(biased | std::bit_cast<std::uint64_t>(0x1p52)) - 0x1p52;
  const auto m = std::bit_cast<double>(bits - (biased << 52U) + kOne);
  const double t = (m - 1) / (m + 1);
  // The series in t^2 is summed in pairs (Estrin's scheme), which shortens the chain of
  // dependencies.
  const double t2 = t * t;
  const double t4 = t2 * t2;
  const double t8 = t4 * t4;
  const double low = (2 + t2 * (2. / 3)) + t4 * (2. / 5 + t2 * (2. / 7));
  const double high = (2. / 9 + t2 * (2. / 11)) + t4 * (2. / 13 + t2 * (2. / 15));
  const double series = low + t8 * (high + t8 * (2. / 17));
  return (n - 1023) * std::numbers::ln2 + t * series;
}

}  // namespace lindep
