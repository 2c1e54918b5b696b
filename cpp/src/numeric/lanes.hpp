// Vectors of the size that `with_vector_bytes` gives, for loops that keep their sums in registers.
#pragma once

#include "numeric/simd.hpp"

namespace lindep {

template <class T, int kBytes>
struct VectorType {
  // NOLINTNEXTLINE(modernize-use-using): an alias would drop the attribute.
  typedef T Type __attribute__((vector_size(kBytes)));
};
template <class T, int kBytes>
using VectorOf = typename VectorType<T, kBytes>::Type;

/// Fills a vector from numbers of its own type or a narrower one, at any alignment.
template <class Lanes, class T>
LINDEP_INLINE inline void load(Lanes& lanes, const T* from) {
  constexpr int kLanes = sizeof(Lanes) / sizeof(lanes[0]);
  if constexpr (sizeof(T) == sizeof(lanes[0])) {
    std::memcpy(&lanes, from, sizeof(Lanes));
  } else if constexpr (std::is_same_v<T, std::int16_t>) {
    // In one step, GCC would convert each half of the vector on its own.
    VectorOf<std::int32_t, sizeof(Lanes)> whole{};
#pragma GCC unroll 16
    for (int lane = 0; lane < kLanes; ++lane) whole[lane] = from[lane];
    lanes = __builtin_convertvector(whole, Lanes);
  } else {
    Lanes wide{};
#pragma GCC unroll 16
    for (int lane = 0; lane < kLanes; ++lane) wide[lane] = from[lane];
    lanes = wide;
  }
}

template <class Lanes, class T>
LINDEP_INLINE inline void store(const Lanes& lanes, T* to) {
  std::memcpy(to, &lanes, sizeof(Lanes));
}

}  // namespace lindep
