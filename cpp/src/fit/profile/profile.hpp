// The facts about a matrix from which a fit is planned. None of them depends on the order of the
// rows or of the columns, on the classes' names, or on how the matrix is stored.
#pragma once

#include <cmath>

#include "fit/profile/screen.hpp"

namespace lindep {

/// Of the training rows. An infinite value counts as missing, and is for the trainers to refuse.
struct ColumnProfile {
  [[nodiscard]] double size() const { return std::max(-low, high); }
  [[nodiscard]] bool varies() const { return high - low > 1e-13 * size() && size() > 1e-300; }

  double low = HUGE_VAL, high = -HUGE_VAL;
  double sum = 0;
  double mass = 0;            ///< The sum of the values' sizes.
  std::int32_t n_filled = 0;  ///< The cells that are neither zero nor missing.
  std::int32_t n_missing = 0;
};

struct Profile {
  Profile() = default;

  /// Also shuffles the samples' turns. Each row gets a key: the sum over the columns of how far it
  /// lies from their means, against their ranges. The rows are sorted by that, and then permuted in
  /// a fixed way. So a subsample is the same however X is ordered, and in whatever units.
  Profile(const MatrixView& x, Samples& samples, Team& team);

  [[nodiscard]] double n_observed(Index k) const {
    return static_cast<double>(n_rows - columns[k].n_missing);
  }

  /// The share of a column's observed cells that are not zero.
  [[nodiscard]] double fill(Index k) const {
    return columns[k].n_filled / std::max(n_observed(k), 1.0);
  }

  /// Those of some columns that have two different values.
  [[nodiscard]] Indices varying(Indices some) const;

  Index n_rows = 0;
  std::vector<ColumnProfile> columns;
  Statistics evidence;  ///< By column, if the screen has run.
};

}  // namespace lindep
