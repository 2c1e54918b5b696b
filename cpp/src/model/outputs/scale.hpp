// What a source's rows look like, which tells its kind, and later whether its scale has changed.
#pragma once

#include <cmath>

#include "base/support.hpp"

namespace lindep {

constexpr double kLargestOutput = 1e100;  ///< Larger ones count as this, so that no sum overflows.

/// The extremes and the sum of one row of a source. The sum is NaN if a cell is.
struct Extent {
  Extent() = default;

  template <class Real>
  Extent(const Real* cells, Index count, Index stride = 1) : n_cells(count) {
    for (Index l = 0; l < count; ++l) {
      const double value = cells[l * stride];
      low = std::min(low, value);
      high = std::max(high, value);
      sum += std::clamp(value, -kLargestOutput, kLargestOutput);
    }
  }

  [[nodiscard]] bool absent() const { return std::isnan(sum); }
  [[nodiscard]] bool finite() const { return std::isfinite(low) && std::isfinite(high); }

  /// But for rounding to two decimals.
  [[nodiscard]] bool is_probabilities() const {
    const double tolerance = std::min(0.01 + 0.005 * static_cast<double>(n_cells), 0.25);
    return low >= -1e-3 && high <= 1.01 && (n_cells == 1 || std::abs(sum - 1) <= tolerance);
  }

  /// A lone cell's value. Of several cells only the differences count, so this is their range.
  [[nodiscard]] double size() const { return n_cells == 1 ? sum : high - low; }

  Index n_cells = 0;
  double low = HUGE_VAL, high = -HUGE_VAL, sum = 0;
};

/// The sizes of a source's training rows. By default, any later rows suit it.
struct Scale {
  /// From the finite rows of each class.
  static Scale of(std::span<const std::vector<Extent>> by_class);

  /// Whether some finite rows are unlike those of every class.
  [[nodiscard]] bool is_unlike(std::span<const Extent> rows) const;

  double least = -1e300, most = 1e300;
  double usual = 0;  ///< The median absolute size, in the class where that is least.
  /// The least and the greatest share of a class's rows that look like probabilities.
  double fewest_proper = 0, most_proper = 1;
};

}  // namespace lindep
