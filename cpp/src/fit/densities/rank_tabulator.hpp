// Fits the tables of model/densities/rank_tables.hpp.
//
// Each class's samples are shared between the two nodes around them, and the kernel is applied to
// those 17 masses (linear binning: Wand, "Fast computation of multivariate kernel estimators",
// 1994).
#pragma once

#include "fit/densities/plan.hpp"
#include "fit/densities/rank_tiles.hpp"
#include "model/densities/rank_tables.hpp"

namespace lindep {

/// Fits one table after another, with the scratch space of one thread.
class RankTabulator {
 public:
  RankTabulator(const Columns& columns, const DensityPlan& plan);

  /// Writes the table, and returns the bandwidth, or 0 if fewer than two classes have values.
  ///
  /// `centre` gets the mean of the samples' posteriors less the prior, with all classes counting
  /// alike.
  ///
  /// Leaving out a sample of class y turns the posteriors P at node i into
  /// (P + change [y]) / (1 + change), with change = ratios[y] (P[y] - peaks[i]). That takes the
  /// sample to have its class's typical weight.
  double fit(const Position* positions, float* table, float* centre, float* ratios, float* peaks);

 private:
  struct alignas(32) Bin {
    double mass = 0;
    double moment = 0;   // Mass times the fraction.
    double squares = 0;  // Mass times its square.
    double unused = 0;
  };

  void bin(const Position* positions);
  [[nodiscard]] double choose_bandwidth() const;
  void set_kernel(double bandwidth);

  const Columns& columns_;
  Index n_classes_;
  const DensityPlan& plan_;
  RankRule rule_;
  double shrinkage_ = 0;
  std::array<double, 2 * kRankNodes - 1> kernel_{};  // By the difference of two nodes.
  double own_kernel_ = 0;                            // What a table holds of a sample at itself.
  Vector all_squares_, squares_;  // Each class's sum of squared weights: of all, of the observed.
  Vector totals_, masses_, densities_;
  std::vector<Bin> bins_;  // Classes by nodes, and one more for the missing values.
};

}  // namespace lindep
