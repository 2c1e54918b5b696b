// A feature's values as ranks, from 0 to 1: piecewise linear through eight of its training values.
//
// Knot i is the distinct value whose mid-rank is nearest to the level i / 7, so the first and last
// are the extremes, and a long run of ties gets a knot on either side. With m[i] = min(x, knot[i]),
//
//     rank(x) = rank of knot 0 + sum over i of slope[i] (m[i + 1] - m[i])
//
// which needs no search, holds its value beyond both ends, and passes NaN on. A rank is rounded to
// a position, which is a whole number of 4096ths.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "base/support.hpp"
#include "numeric/simd.hpp"

namespace lindep {

constexpr int kKnots = 8;
constexpr int kPositions = 4096;  ///< The position of the rank 1.

/// Two values of a feature are equal if they differ only in the last bits: their own, or those of
/// its quartiles, which is the error that a difference of typical values leaves.
class Rounding {
 public:
  Rounding(double lower_quartile, double upper_quartile)
      : typical_(std::max(std::abs(lower_quartile), std::abs(upper_quartile))) {}

  [[nodiscard]] bool equal(double a, double b) const {
    return std::abs(a - b) <= 0x1p-49 * std::max(std::abs(a), typical_);
  }

 private:
  double typical_;
};

/// `Number` is a double, or one for each of several features.
template <class Number>
struct RankKnots {
  std::array<Number, kKnots> values;
  std::array<Number, kKnots - 1> slopes;
  Number first;  ///< Like the slopes in positions, and counted from the middle.
};

/// The position of x. `of(number)` picks this feature's double.
template <class Number, class Pick>
LINDEP_INLINE inline double position_of(double x, const RankKnots<Number>& knots, Pick of) {
  const auto up_to_knot = [&](int i) LINDEP_INLINE {
    const double knot = of(knots.values[i]);
    return knot < x ? knot : x;
  };
  double sum = of(knots.first);
#pragma GCC unroll 7
  for (int i = 0; i + 1 < kKnots; ++i)
    sum += of(knots.slopes[i]) * (up_to_knot(i + 1) - up_to_knot(i));
  // Whole-numbered data often land on a half. The factor sends those towards the middle, whatever
  // the feature's sign and scale, and adding 1.5 * 2^52 rounds.
  return (sum * (1 - 0x1p-24) + 0x1.8p52) - (0x1.8p52 - kPositions / 2.0);
}

struct RankMap : RankKnots<double> {
  /// From n > 0 finite values, of which `sorted(i)` is the i-th smallest.
  template <class Sorted>
  static RankMap of(Index n, Sorted sorted);

  [[nodiscard]] bool constant() const { return values.front() == values.back(); }

  [[nodiscard]] LINDEP_INLINE double position(double x) const {
    return position_of(x, *this, [](double number) LINDEP_INLINE { return number; });
  }
  [[nodiscard]] LINDEP_INLINE double rank(double x) const { return position(x) / kPositions; }
};

template <class Sorted>
RankMap RankMap::of(Index n, Sorted sorted) {
  const Rounding rounding(sorted(n / 4), sorted(n - 1 - n / 4));
  struct Run {
    Index first = 0, last = -1;
  };
  const auto run_at = [&](Index at) {
    // Exponential search, then bisection.
    const auto end = [&, value = sorted(at)](Index direction) {
      const auto tied = [&](Index i) {
        return 0 <= i && i < n && rounding.equal(value, sorted(i));
      };
      Index last = at;
      Index step = 1;
      for (; tied(last + direction * step); step *= 2) last += direction * step;
      while ((step /= 2) > 0) last += tied(last + direction * step) ? direction * step : 0;
      return last;
    };
    return Run{end(-1), end(1)};
  };

  RankMap map{};
  std::array<double, kKnots> positions;
  constexpr Index kLevels = kKnots - 1;
  Run run;
  Run nearest{-1, -1};
  for (Index i = 0; i < kKnots; ++i) {
    const Index at = (2 * i * (n - 1) + kLevels) / (2 * kLevels);
    if (at > run.last) run = run_at(at);
    const auto miss = [&](Run r) { return kLevels * (r.first + r.last) - 2 * i * (n - 1); };
    Run best = run;
    const bool upwards = miss(run) < 0;
    if (run.first < run.last && (upwards ? run.last + 1 < n : run.first > 0)) {
      const Run next = run_at(upwards ? run.last + 1 : run.first - 1);
      const bool inwards = upwards == (2 * i < kLevels);  // A tie goes to the more central value.
      if (std::abs(miss(next)) < std::abs(miss(run)) + Index{inwards}) best = next;
    }
    if (best.first > nearest.first) nearest = best;
    map.values[i] = sorted(nearest.first);
    positions[i] = static_cast<double>(nearest.first + nearest.last + 1 - n) *
                   (kPositions / 2.0 / static_cast<double>(n));
  }
  map.first = positions[0];
  for (int i = 0; i + 1 < kKnots; ++i) {
    const double width = map.values[i + 1] - map.values[i];
    map.slopes[i] = (positions[i + 1] - positions[i]) / std::max(width, 1e-300);
  }
  return map;
}

}  // namespace lindep
