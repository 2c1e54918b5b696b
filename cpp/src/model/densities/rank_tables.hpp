// The posteriors of ranked features, all on one even grid and with the Gaussian kernel.
//
// A position's high byte is a node, and its low byte the fraction of the way to the next. So a
// table is 17 lines of L posteriors, and needs no search. The formula is that of mixture.hpp.
#pragma once

#include <optional>

#include "base/memory.hpp"
#include "lindep/options.hpp"
#include "model/densities/ranks.hpp"

namespace lindep {

constexpr Index kRankNodes = kPositions / 256 + 1;

/// Five nodes per bandwidth, as on any other grid.
constexpr double kNarrowestTabled = 5.0 / (kRankNodes - 1);

constexpr Index node_at(Index position) { return position >> 8; }

/// By a position's low byte: a load costs less than a conversion.
inline constexpr std::array<double, 256> kFractions = [] {
  std::array<double, 256> fractions{};
  for (int i = 0; i < 256; ++i) fractions[i] = i / 256.0;
  return fractions;
}();

constexpr double fraction_at(Index position) { return kFractions[position & 255]; }

constexpr Index kRun = 16;  ///< As many classes as stay in registers.

/// Calls `body(l, quads)` on the runs of a padded line, with the constant number of Quads in each.
template <class Body>
LINDEP_INLINE inline void for_each_run(Index width, Body body) {
  Index l = 0;
  for (; l + kRun <= width; l += kRun) body(l, std::integral_constant<int, 4>());
  if (width - l == 12) body(l, std::integral_constant<int, 3>());
  if (width - l == 8) body(l, std::integral_constant<int, 2>());
  if (width - l == 4) body(l, std::integral_constant<int, 1>());
}

/// By feature: its map, its bandwidth, its table of nodes by classes, and any centre.
struct RankTables {
  /// Leaves the tables unwritten.
  RankTables(Index n_features, Index n_classes, bool centred);

  [[nodiscard]] Index table_size() const { return kRankNodes * n_classes; }
  [[nodiscard]] float* table(Index index) const { return &posteriors[index * table_size()]; }

  /// What is taken off a posterior to make the linear link's score.
  [[nodiscard]] double origin(Index index, Index label) const {
    return prior + (centres.empty() ? 0.0 : centres[index * n_classes + label]);
  }

  /// Drops all but the features at these ascending indices.
  void keep(Positions indices);

  /// As Feature::read. The link, if any, must be the linear one.
  void read(Index index, Values x, std::optional<Link> link, double* out) const;

  Index n_classes;
  double prior;
  std::vector<RankMap> maps;
  Vector bandwidths;
  Buffer<float> posteriors;    ///< With finite padding, so that any line may be read in Quads.
  std::vector<float> centres;  ///< The training samples' mean scores, or none.
};

}  // namespace lindep
