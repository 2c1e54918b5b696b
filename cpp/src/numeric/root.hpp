#pragma once

#include <cmath>
#include <optional>
#include <utility>

namespace lindep {

/// A zero of `f` by Brent's method, or nothing if `f` has the same sign at both ends.
template <class Function>
std::optional<double> find_root(const Function& f, double low, double high, double tolerance) {
  struct Sample {
    double x, y;
  };
  Sample last{low, f(low)};
  Sample best{high, f(high)};
  if (!(last.y * best.y <= 0)) return std::nullopt;
  Sample across = last;  // The zero lies between `best` and this.
  double step = high - low;
  double earlier_step = step;
  for (int iteration = 0; iteration < 100; ++iteration) {
    if (std::signbit(last.y) != std::signbit(best.y)) {
      across = last;
      step = earlier_step = best.x - last.x;
    }
    if (std::abs(across.y) < std::abs(best.y)) {
      last = best;
      std::swap(best, across);
    }
    const double half = (across.x - best.x) / 2;
    const double least = tolerance / 2;
    if (best.y == 0 || std::abs(half) < least) return best.x;

    // Inverse interpolation by divided differences: a secant, bent if there is a third point.
    const double slope = (last.x - best.x) / (last.y - best.y);
    double guess = -best.y * slope;
    if (last.x != across.x) {
      const double far_slope = (across.x - best.x) / (across.y - best.y);
      guess += best.y * last.y * (far_slope - slope) / (across.y - last.y);
    }
    const bool converging =
        std::abs(earlier_step) > least && std::abs(best.y) < std::abs(last.y) &&
        2 * std::abs(guess) < std::min(std::abs(earlier_step), 3 * std::abs(half) - least);
    earlier_step = converging ? step : half;
    step = converging ? guess : half;
    last = best;
    best.x += std::abs(step) > least ? step : std::copysign(least, half);
    best.y = f(best.x);
  }
  return std::nullopt;
}

}  // namespace lindep
