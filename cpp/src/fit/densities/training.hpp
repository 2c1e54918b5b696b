// Fits the densities, and serves the training rows' posteriors as a score tensor.
//
// The tensor is never stored. Its sources are the informative features, and each line is rebuilt on
// demand from the feature's table and a few bytes. There are two layouts:
//
//     ranked_scores   dense ranks under a wide Gaussian kernel: two bytes for each cell of X
//     cell_scores     everything else: eight bytes
//
// joined_scores has both, for a table of ranked numbers and categories.
#pragma once

#include <memory>

#include "fit/densities/columns.hpp"
#include "fit/densities/plan.hpp"
#include "model/densities/densities.hpp"

namespace lindep {

class TrainingScores : public Scores {
 public:
  /// Checks the options. Both arguments must outlive the result.
  ///
  /// `require_room(bytes)` is told the size before the work starts. Once the team has been out of
  /// time for half a second, the features that remain are left out.
  static std::unique_ptr<TrainingScores> fit(const Columns& columns, const DensityPlan& plan,
                                             Callback<double> require_room, Team& team);

  [[nodiscard]] std::shared_ptr<const Densities> densities() const { return densities_; }
  [[nodiscard]] const Indices& source_columns() const { return source_columns_; }

  [[nodiscard]] bool leaves_out() const { return leave_one_out_; }

  /// From here on, serves each sample's scores without its own kernel. That may split the
  /// groups of a sparse tensor.
  virtual void leave_each_out() {
    leave_one_out_ = true;
    shape_.n_groups = columns_.shape().n_groups;
    shape_.group = columns_.shape().group;
  }

  /// Each sample's weighted sum of scores, classes by samples, for each of several sets of
  /// `weights`, which are classes by sources.
  [[nodiscard]] std::vector<Vector> weighted_sums(std::span<const Values> weights,
                                                  Team& team) const;

  /// As `class_contrasts`, which an engine may have a shorter way to.
  [[nodiscard]] virtual Vector contrasts(const Samples& samples, const Vector& costs,
                                         Team& team) const;

  /// Writes sample j's scores to row `rows[j]` of a (rows, columns of X, classes) tensor.
  void write_tensor(Positions rows, double* out, Team& team) const;

 protected:
  TrainingScores(const Columns& columns, const DensityPlan& plan);

  /// Calls `fit(begin, end, worker)` on blocks of `n` features, while there is time.
  static void fit_blocks(Index n, Index block, double operations, Team& team,
                         Callback<Index, Index, int> fit);

  void set_sources(Indices informative_columns);

  const Columns& columns_;
  const DensityPlan& plan_;
  bool leave_one_out_;
  std::shared_ptr<Densities> densities_;
  Indices source_columns_;
};

}  // namespace lindep
