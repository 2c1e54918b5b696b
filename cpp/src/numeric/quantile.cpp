#include "numeric/quantile.hpp"

#include <algorithm>

#include "base/memory.hpp"
#include "numeric/simd.hpp"

namespace lindep {

// Quickselect, as two branchless passes a round: weigh the sides of a pivot, then keep one of them.
double upper_quantile(Values keys, Values masses, double mass) {
  const Buffer<double> kept(2 * ssize(keys));
  double* kept_keys = kept.data();
  double* kept_masses = kept_keys + keys.size();
  const double* key = keys.data();
  const double* weight = masses.data();
  std::uint64_t random = 1;
  for (Index n = ssize(keys);; key = kept_keys, weight = kept_masses) {
    const auto draw = [&] {
      random = random * 6364136223846793005U + 1442695040888963407U;
      return key[((random >> 32U) * static_cast<std::uint64_t>(n)) >> 32U];
    };
    const auto [low, high] = std::minmax({draw(), draw()});
    const double pivot = std::clamp(draw(), low, high);
    const auto [above, level] = vectorized([=]() LINDEP_INLINE {
      double over = 0;
      double at = 0;
#pragma omp simd reduction(+ : over, at)
      for (Index i = 0; i < n; ++i) {
        const double w = weight[i];
        over += key[i] > pivot ? w : 0;
        at += key[i] == pivot ? w : 0;
      }
      return std::pair(over, at);
    });
    if (above < mass && mass <= above + level) return pivot;
    const double side = above >= mass ? 1 : -1;
    if (side < 0) mass -= above + level;
    Index count = 0;
    for (Index i = 0; i < n; ++i) {
      const double candidate = key[i];
      kept_masses[count] = weight[i];
      kept_keys[count] = candidate;
      count += static_cast<Index>(side * candidate > side * pivot);
    }
    if (count == 0) return pivot;
    n = count;
  }
}

}  // namespace lindep
