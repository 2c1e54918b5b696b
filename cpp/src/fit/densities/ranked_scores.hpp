// The training scores of dense, ranked features: a position for each cell of X, and RankTables.
//
// For a pass, a source's table is unfolded into segments. A segment is two runs of classes in
// double precision: the centred scores at a node, and their rise to the next node. With a
// position's node i and fraction t,
//
//     p[j, k, :] = start[k, i, :] + t rise[k, i, :]
//
// A missing value points to a last segment of zeros, so nothing branches. Leaving a sample out only
// changes the table, to one that depends on its class. The products then take a class at a time.
#pragma once

#include "fit/densities/rank_tabulator.hpp"
#include "fit/densities/training.hpp"

namespace lindep {

class RankedScores final : public TrainingScores {
 public:
  static bool suit(const Columns& columns, const DensityPlan& plan);
  static double bytes_needed(const Columns& columns, int n_threads);

  RankedScores(const Columns& columns, const DensityPlan& plan, Team& team);

  [[nodiscard]] Positions lines(Index source) const override { return columns_.lines(source); }
  void read(Index source, Positions numbers, double* out) const override;

  [[nodiscard]] Index block_size() const override { return 64; }
  void summarise(Positions sources, Summary* summaries, double* spreads, double* sums,
                 Vector& scratch) const override;
  void multiply(Positions sources, std::span<const Product> products,
                Vector& scratch) const override;
  void read_columns(Index source, std::span<const Column> columns, Vector& scratch) const override;
  [[nodiscard]] Vector contrasts(const Samples& samples, const Vector& costs,
                                 Team& team) const override;

 private:
  /// The samples that share their tables, and the class that is left out of those, or -1.
  struct Cohort {
    Index label;
    Indices samples;
  };

  [[nodiscard]] std::span<const Cohort> cohorts() const;
  [[nodiscard]] const Position* positions(Index source) const;

  /// At each node, the share of the posteriors that leaving out a sample of this class keeps. The
  /// rest, which is negative, goes to that class.
  [[nodiscard]] std::array<double, kRankNodes> kept_shares(Index source, Index label) const;

  /// Writes the source's segments for a cohort, times a padded line of `factors`.
  void unfold(Index source, Index label, const double* factors, double* segments) const;

  void prefetch_source(Index source) const;
  void add_scores(Positions sources, const Product& product, Vector& scratch) const;
  void add_gradient(Positions sources, const Product& product, Vector& scratch) const;

  std::vector<Cohort> cohorts_;  // All the samples, and then those of each class.
  Vector ones_;                  // A padded line.
  Buffer<Position> positions_;   // Columns by samples.
  Buffer<float> leaving_;        // By column, the ratios and then the peaks of RankTabulator::fit.
};

}  // namespace lindep
