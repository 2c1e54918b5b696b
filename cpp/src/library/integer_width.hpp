// Telling a LAPACK with 64-bit integers (ILP64), which may have the very same names as the usual
// one.
#pragma once

#include <array>
#include <cstdint>

#include "linalg/blas.hpp"

namespace lindep {

/// Factors a 1 x 1 matrix, and sees how many bytes of `info` that clears. On a little-endian
/// machine, the size reads as 1 in either width.
inline bool has_32_bit_integers(decltype(BlasOf<double>::potrf) dpotrf) {
  alignas(std::int64_t) const std::array<int, 2> one{1, 0};
  alignas(std::int64_t) std::array<int, 2> info{-1, -1};
  double matrix = 1;
  dpotrf("L", one.data(), &matrix, one.data(), info.data());
  return info[1] == -1;
}

}  // namespace lindep
