// The columns that a fit keeps, and those that each of its folds would have kept.
//
// The choice has seen every label, so rows that are held out afterwards score too well. Unless the
// kept columns are far above chance, held-out scores therefore come from folds that choose anew.
#pragma once

#include <deque>

#include "fit/options.hpp"
#include "fit/selection/cut.hpp"

namespace lindep {

/// A fit's data and settings, for some of the columns.
struct Part {
  TrainingData data;
  FitSettings settings;
};

class ColumnSelection {
 public:
  /// `asked` are the folds that the fit runs in any case, if any. The arguments must outlive this.
  ColumnSelection(const TrainingData& data, const FitSettings& settings,
                  std::span<const Split> asked, Team& team);

  [[nodiscard]] const Part& kept() const { return parts_.front(); }

  /// The asked ones, or else five of its own. There are none if choosing anew would change little.
  [[nodiscard]] std::span<const Split> folds() const { return folds_; }
  [[nodiscard]] const Part& of_fold(Index fold) const { return parts_[1 + fold]; }

 private:
  std::vector<Statistics> measure(std::span<const Samples> sets, Team& team) const;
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
  std::vector<Split> folds_;
};

}  // namespace lindep
