// One feature's fitted posteriors. A feature is of one of three kinds:
//
//     continuous   a table on a grid, interpolated, and the prior beyond its ends; no atoms
//     discrete     a table at the values seen, and the mixture's formula for any other value
//     exact        the formula alone
#pragma once

#include "numeric/simd.hpp"
#include "sources/density/grid.hpp"
#include "sources/density/mixture.hpp"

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

struct Feature {
  enum class Kind : std::uint8_t { continuous, discrete, exact };

  Kind kind = Kind::continuous;
  Mixture mixture;  ///< A continuous feature keeps only the bandwidths.
  Grid grid;
  std::vector<float> table;  ///< A line of posteriors per node, a line of priors, the padding.

  [[nodiscard]] bool interpolates() const { return kind == Kind::continuous; }

  /// Writes a padded line of centred scores for each value, or of posteriors if there is no link.
  void read(Values x, std::optional<Link> link, double* out) const;

  /// Adds the linear link's scores, times a line of `weights`, to a line of `sums` for each value.
  void add_weighted(Values x, const double* weights, double* scratch, double* sums) const;
};

}  // namespace lindep
