// One feature's fitted posteriors. A feature is of one of four kinds:
//
//     continuous   a table on a grid, interpolated, and the prior beyond its ends; no atoms
//     discrete     a table at the values seen, and the mixture's formula for any other value
//     exact        the formula alone
//     categorical  a table at the level codes seen; any other value is missing
//
// The first three work on an axis: the value, held within the training range, or else its rank.
#pragma once

#include <optional>

#include "model/densities/grid.hpp"
#include "model/densities/mixture.hpp"
#include "model/densities/ranks.hpp"
#include "numeric/simd.hpp"

namespace lindep {

/// A table ends with an extra line and this many more zeros, so that `blend` may read past any
/// line.
constexpr Index kTablePadding = 3;

LINDEP_INLINE inline Quad widened(const float* at) { return Quad{at[0], at[1], at[2], at[3]}; }

/// Writes a * (line of `table`) + b * (the next line) + shift as a padded line.
template <class Width>
LINDEP_INLINE inline void blend(const float* table, Index n_classes, Width width, double a,
                                double b, double shift, double* out) {
  for (Index l = 0; l < width; l += 4) {
    quad(out + l) = a * widened(table + l) + (b * widened(table + n_classes + l) + shift);
  }
}

/// Two classes' posteriors must add up to exactly 1, or the LP would fit their rounding errors.
inline void complete_pair(float* line) {
  line[line[0] < line[1] ? 0 : 1] = 1 - std::max(line[0], line[1]);
}

struct Feature {
  enum class Kind : std::uint8_t { continuous, discrete, exact, categorical };

  Kind kind = Kind::continuous;
  Mixture mixture;  ///< A continuous feature keeps only the bandwidths.
  Grid grid;
  std::vector<float> table;  ///< A line of posteriors per node, a line of priors, the padding.
  double low = -HUGE_VAL,
         high = HUGE_VAL;  ///< Beyond these, the posteriors stay as they are there.
  std::optional<RankMap> ranks;
  std::vector<float> centre;  ///< The training samples' mean scores, to be taken off; or none.

  [[nodiscard]] LINDEP_INLINE double on_axis(double x) const {
    return ranks ? ranks->rank(x) : std::clamp(x, low, high);
  }
  [[nodiscard]] bool missing(double x) const {
    return std::isnan(x) || (kind == Kind::categorical && grid.find(x) < 0);
  }
  [[nodiscard]] bool has_formula() const { return kind == Kind::discrete || kind == Kind::exact; }
  [[nodiscard]] double bytes() const;
  [[nodiscard]] bool interpolates() const { return kind == Kind::continuous; }

  /// A line of the table, and the fraction of the way to the next.
  struct Cell {
    const float* line;
    double fraction;
  };

  /// Where the table has a value's posteriors. The line is null if it has none.
  [[nodiscard]] Cell cell_of(double x) const {
    x = on_axis(x);
    if (!grid.covers(x)) return {};
    const auto [node, fraction] = interpolates() ? grid.locate(x) : Grid::Location{grid.find(x), 0};
    return {node >= 0 ? &table[node * mixture.n_classes()] : nullptr, fraction};
  }

  /// Writes a padded line of posteriors plus `shift` for each value.
  void posteriors(Values x, double shift, double* out) const;

  /// From the scores of the value x.
  void take_off_centre(double x, double* line) const {
    if (centre.empty() || missing(x)) return;
    for (Index l = 0; l < ssize(centre); ++l) line[l] -= centre[l];
  }

  /// Writes a padded line of centred scores for each value, or of posteriors if there is no link.
  void read(Values x, std::optional<Link> link, double* out) const;

  /// Adds the linear link's scores, times a line of `weights`, to a line of `sums` for each value.
  /// Only for a feature without a centre.
  void add_weighted(Values x, const double* weights, double* scratch, double* sums) const;
};

}  // namespace lindep
