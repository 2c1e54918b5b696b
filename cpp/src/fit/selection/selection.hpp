// The columns that a fit keeps, and those that each of its folds would have kept.
//
// The choice has seen every label, so rows that are held out afterwards score too well. Unless the
// kept columns are far above chance, held-out scores therefore come from folds that choose anew.
// LFDM leaves out single rows, so it also gets folds where many rows are related.
#pragma once

#include <deque>

#include "fit/options.hpp"
#include "fit/selection/cut.hpp"

namespace lindep {

/// The part for some ascending places among its columns, which `x` holds.
Part with_columns(Part part, const MatrixView& x, Positions places);

class ColumnSelection {
 public:
  /// `asked` are the folds that the fit runs in any case, if any. The arguments must outlive this.
  ColumnSelection(const TrainingData& data, const FitSettings& settings,
                  std::span<const Split> asked, Team& team);

  [[nodiscard]] const Part& kept() const { return parts_.front(); }

  /// The asked ones, or else five of its own. There are none if the fit needs none.
  [[nodiscard]] std::span<const Split> folds() const { return folds_; }
  [[nodiscard]] const Part& of_fold(Index fold) const {
    return parts_[parts_.size() > 1 ? 1 + fold : 0];
  }

 private:
  void select(std::span<const Split> asked, Team& team);
  void find_related_rows();
  void set_folds(std::span<const Split> asked);
  std::vector<Statistics> measure(std::span<const Samples> sets, Team& team);
  MatrixView take(Positions columns);

  /// Adds a part for each set of samples, with the columns that its statistics choose.
  void add_parts(const Cut& cut, std::span<const Statistics> statistics,
                 std::span<const Samples> sets, Team& team);
  void add_part(const MatrixView& x, Positions columns);

  const TrainingData& data_;
  const FitSettings& settings_;
  Arena arena_;
  std::deque<Part> parts_;
  Indices kept_columns_;
  Indices firsts_;  // By sample, as related_rows.hpp gives them.
  Indices units_;   // By row of X: the observations that the screen counts.
  bool has_few_sites_ = false;
  std::vector<Split> folds_;
};

}  // namespace lindep
