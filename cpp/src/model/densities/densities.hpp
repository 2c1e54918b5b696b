// The fitted posteriors of every feature.
#pragma once

#include "base/team.hpp"
#include "model/densities/feature.hpp"
#include "model/densities/rank_tables.hpp"

namespace lindep {

struct Densities {
  Index n_classes = 0;
  /// For each column of X its place in `features` or `ranked`, or -1 if it says nothing about the
  /// class: it is constant, or was observed in fewer than two classes. Its posterior is then the
  /// prior.
  Indices places;
  std::vector<Feature> features;
  std::shared_ptr<const RankTables> ranked;  ///< If not null, it has all the features.
  Index n_fallbacks = 0;  ///< Of the diffusion rule, counted by class and feature.

  [[nodiscard]] Index n_columns() const { return ssize(places); }

  /// Whether the densities are of ranks.
  [[nodiscard]] bool on_ranks() const;

  /// As Feature::read, for the feature at this place.
  void read(Index place, Values x, std::optional<Link> link, double* out) const {
    ranked ? ranked->read(place, x, link, out) : features[place].read(x, link, out);
  }

  /// Classes by columns; 1 for the columns that are categorical or say nothing.
  [[nodiscard]] Vector bandwidths() const;

  /// Writes the (rows, columns, classes) centred scores of a checked `x`, or its posteriors if
  /// there is no link.
  void transform(const MatrixView& x, std::optional<Link> link, double* out, Team& team) const;
};

}  // namespace lindep
