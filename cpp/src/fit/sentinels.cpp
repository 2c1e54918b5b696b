#include "fit/sentinels.hpp"

#include <cmath>

#include "base/matrix_copy.hpp"
#include "fit/defaults.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

// By column: the greatest of `sign` times the values, how often it occurs, and the next below it.
struct Extremes {
  Extremes(double sign, Index n) : sign(sign), first(n, -HUGE_VAL), second(first), count(n) {}

  void add(Values row) {
    vectorized([=, sign = sign, top = first.data(), next = second.data(),
                ties = count.data()]() LINDEP_INLINE {
#pragma omp simd
      for (Index k = 0; k < ssize(row); ++k) {
        const double value = sign * row[k];
        const double loser = value > top[k] ? top[k] : value < top[k] ? value : -HUGE_VAL;
        next[k] = loser > next[k] ? loser : next[k];
        ties[k] = value > top[k] ? 1 : ties[k] + (value == top[k] ? 1 : 0);
        top[k] = value > top[k] ? value : top[k];
      }
    });
  }

  double sign;
  Vector first, second, count;
};

}  // namespace

Vector find_sentinels(const MatrixView& x, Positions columns, const Samples& samples) {
  constexpr Index kMostRows = 256;
  const Index n = ssize(columns);
  std::array ends{Extremes(-1, n), Extremes(1, n)};
  Vector row(n);
  for (const Index i : samples.thinned(kMostRows).rows) {
    read_cells(x, i, columns, row.data());
    for (Extremes& end : ends) end.add(row);
  }
  Vector sentinels(n, NAN);
  for (Index side = 0; side < 2; ++side) {
    const auto& [sign, first, second, count] = ends[side];
    for (Index k = 0; k < n; ++k) {
      const double range = second[k] + ends[1 - side].first[k];  // Of the other values.
      if (count[k] >= defaults::kSentinelRows && first[k] != 0 &&
          range > 1e-6 * std::abs(second[k]) &&
          first[k] - second[k] > defaults::kSentinelDistance * range)
        sentinels[k] = sign * first[k];
    }
  }
  return sentinels;
}

}  // namespace lindep
