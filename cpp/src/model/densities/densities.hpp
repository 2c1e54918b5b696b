// The fitted posteriors of every feature.
#pragma once

#include "base/team.hpp"
#include "model/densities/feature.hpp"
#include "model/densities/rank_tables.hpp"

namespace lindep {

struct Densities {
  Index n_classes = 0;
  /// For each column of X its position among the features of `ranked` and then `features`, or -1 if
  /// it says nothing about the class: it is constant, or was observed in fewer than two classes.
  /// Its posterior is then the prior.
  Indices feature_of;
  std::shared_ptr<const RankTables> ranked;
  std::vector<Feature> features;
  Index n_fallbacks = 0;  ///< Of the diffusion rule, counted by class and feature.

  [[nodiscard]] Index n_columns() const { return ssize(feature_of); }

  [[nodiscard]] Index n_ranked() const { return ranked ? ssize(ranked->maps) : 0; }
  [[nodiscard]] bool is_ranked(Index position) const {
    return 0 <= position && position < n_ranked();
  }
  [[nodiscard]] const Feature& feature(Index position) const {
    return features[position - n_ranked()];
  }

  /// Whether the densities of all the numbers are of ranks.
  [[nodiscard]] bool on_ranks() const;

  /// As Feature::read, for the feature at this position.
  void read(Index position, Values x, std::optional<Link> link, double* out) const {
    is_ranked(position) ? ranked->read(position, x, link, out)
                        : feature(position).read(x, link, out);
  }

  /// Classes by columns; 1 for the columns that are categorical or say nothing.
  [[nodiscard]] Vector bandwidths() const;

  /// Writes the (rows, columns, classes) centred scores of a checked `x`, or its posteriors if
  /// there is no link.
  void transform(const MatrixView& x, std::optional<Link> link, double* out, Team& team) const;
};

}  // namespace lindep
