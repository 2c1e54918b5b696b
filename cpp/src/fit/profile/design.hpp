// What the tests of numbers and of levels share: their observations, and their common law.
#pragma once

#include <cmath>

#include "fit/profile/screen.hpp"

namespace lindep {

/// The samples by class, and within that by unit: a group's rows of one class are one observation.
struct Design {
  explicit Design(const MeasuredRows& screen) : classes(screen.samples.n_classes) {
    const Samples& samples = screen.samples;
    const auto key = [&](Index j) {
      return std::pair(samples.labels[j],
                       screen.groups.empty() ? j : screen.groups[samples.rows[j]]);
    };
    Indices order = up_to(samples.size());
    std::ranges::stable_sort(order, {}, key);
    rows = gather(samples.rows, order);
    for (Index e = 0; e < samples.size(); ++e) {
      if (e == 0 || key(order[e]) != key(order[e - 1]))
        units.push_back({e, 0, 0, samples.labels[order[e]]});
      ++units.back().size;
      units.back().weight += static_cast<float>(samples.weights[order[e]]);
    }
    for (const Unit& unit : units) {
      classes[unit.label].mass += unit.weight;
      classes[unit.label].squares += square(unit.weight);
    }
  }

  struct Unit {
    Index first, size;  // In `rows`.
    float weight;
    std::int32_t label;
  };
  struct Class {
    /// What turns the class's mass into its effective number of units.
    [[nodiscard]] double per_mass() const { return mass / squares; }

    double mass = 0, squares = 0;  // Of its units' weights.
  };
  Indices rows;
  std::vector<Unit> units;
  std::vector<Class> classes;
};

/// The value of the chi-squared law with `freedom` that is as rare as `value` is for a variable of
/// this mean and variance (Wilson and Hilferty's cube root).
inline double as_chi_squared(double value, double mean, double variance, double freedom) {
  const double own = variance / (9 * square(mean));
  const double common = 2 / (9 * freedom);
  const double root = 1 - common + (std::cbrt(value / mean) - 1 + own) * std::sqrt(common / own);
  return root > 0 ? freedom * root * root * root : 0;
}

}  // namespace lindep
