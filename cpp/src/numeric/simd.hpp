// Loops are written once and compiled for each instruction set:
//
//     vectorized([=]() LINDEP_INLINE { for (Index i = 0; i < n; ++i) y[i] += a * x[i]; });
//
// The baseline is SSE2 on x86-64 and NEON on Arm.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#define LINDEP_INLINE __attribute__((always_inline))

namespace lindep {

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

/// Those that this processor has, the best last.
std::vector<InstructionSet> instruction_sets();

/// The best one, unless a test has stored another. It is the baseline until the library is loaded.
extern std::atomic<InstructionSet> active_instruction_set;

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx2,fma"), gnu::flatten]] auto with_avx2(Loop loop) {
  return loop();
}

template <class Loop>
[[gnu::target("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] auto with_avx512(
    Loop loop) {
  return loop();
}
#endif

template <class Loop>
[[gnu::noinline]] auto with_baseline(Loop loop) {
  return loop();
}

/// For the baseline and AVX2. That suits loops over Quads, and loops that wait for memory.
template <class Loop>
auto vectorized(Loop loop) {
#ifdef __x86_64__
  if (active_instruction_set.load(std::memory_order_relaxed) >= InstructionSet::avx2)
    return with_avx2(loop);
#endif
  return with_baseline(loop);
}

/// For AVX-512 too, which long loops of arithmetic repay.
template <class Loop>
auto widely_vectorized(Loop loop) {
#ifdef __x86_64__
  if (active_instruction_set.load(std::memory_order_relaxed) == InstructionSet::avx512)
    return with_avx512(loop);
#endif
  return vectorized(loop);
}

/// The same for a loop that is told the size of a vector in bytes, as a constant.
template <class Loop>
void with_vector_bytes(Loop loop) {
#ifdef __x86_64__
  const InstructionSet set = active_instruction_set.load(std::memory_order_relaxed);
  if (set == InstructionSet::avx512)
    return with_avx512([=]() LINDEP_INLINE { loop(std::integral_constant<int, 64>()); });
  if (set == InstructionSet::avx2)
    return with_avx2([=]() LINDEP_INLINE { loop(std::integral_constant<int, 32>()); });
#endif
  with_baseline([=]() LINDEP_INLINE { loop(std::integral_constant<int, 16>()); });
}

/// Four classes at once, for loops over the classes, which are too short for the vectoriser.
using Quad = double __attribute__((vector_size(32), aligned(8)));

LINDEP_INLINE inline Quad& quad(double* at) { return *reinterpret_cast<Quad*>(at); }
LINDEP_INLINE inline const Quad& quad(const double* at) {
  return *reinterpret_cast<const Quad*>(at);
}

/// Calls `body(width)` for a multiple of four, as a constant if it is small: loops over it unroll.
template <class Body>
void with_width(std::int64_t width, const Body& body) {
  switch (width) {
    case 4:
      return body(std::integral_constant<std::int64_t, 4>());
    case 8:
      return body(std::integral_constant<std::int64_t, 8>());
    case 12:
      return body(std::integral_constant<std::int64_t, 12>());
    case 16:
      return body(std::integral_constant<std::int64_t, 16>());
    default:
      return body(width);
  }
}

/// Asks for memory that will be read soon, in no order that the processor could foresee.
template <class T>
LINDEP_INLINE inline void prefetch(const T* first, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += 64 / sizeof(T)) __builtin_prefetch(first + i);
}

}  // namespace lindep
