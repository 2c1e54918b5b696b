// The fitted posteriors of every feature.
#pragma once

#include "base/team.hpp"
#include "sources/density/feature.hpp"

namespace lindep {

struct Densities {
  Index n_classes = 0;
  /// For each column of X its place in `features`, or -1 if it says nothing about the class: it is
  /// constant, or was observed in fewer than two classes. Its posterior is then the prior.
  Indices places;
  std::vector<Feature> features;
  Index n_fallbacks = 0;  ///< Of the diffusion rule, counted by class and feature.

  [[nodiscard]] Index n_columns() const { return ssize(places); }

  /// Classes by columns; 1 for the columns that say nothing.
  [[nodiscard]] Vector bandwidths() const;

  /// Writes the (rows, columns, classes) centred scores of `x`, or its posteriors if there is no
  /// link.
  void transform(const MatrixView& x, std::optional<Link> link, double* out, Team& team) const;
};

}  // namespace lindep
