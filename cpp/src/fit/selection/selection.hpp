// The columns that a fit keeps, and those that each of its folds would have kept.
//
// The choice has seen every label, so rows that are held out afterwards score too well. Unless the
// kept columns are far above chance, held-out scores therefore come from folds that choose anew.
#pragma once

#include <deque>

#include "fit/options.hpp"
#include "fit/selection/cut.hpp"

namespace lindep {

/// Also reads a stored matrix, of which a few runs of columns show the copies.
RelatedRows find_related_rows(const TrainingData& data);

class ColumnSelection {
 public:
  /// `asked` are the folds that the fit runs in any case, if any. `offered` must outlive this.
  ColumnSelection(const Part& offered, std::span<const Split> asked, Team& team);

  /// With its profile, which those of the folds lack.
  [[nodiscard]] const Part& kept() const { return parts_.front(); }

  /// The asked ones, or else five of its own. There are none if the choice needs none.
  [[nodiscard]] std::span<const Split> folds() const { return folds_; }
  [[nodiscard]] const Part& of_fold(Index fold) const { return parts_[1 + fold]; }

 private:
  void select(const std::vector<Indices>& views, std::span<const Split> asked, Team& team);
  void screen_against_errors(const Indices& columns, Team& team);
  std::vector<Statistics> measure(std::span<const Samples> sets, Team& team);
  MatrixView take(Positions columns);

  /// Adds a part for each set of samples, with the columns that its statistics choose. Returns
  /// those of the last.
  Indices add_parts(const Cut& cut, std::span<const Statistics> statistics,
                    std::span<const Samples> sets, Team& team);

  const Part& offered_;
  const TrainingData& data_;
  Arena arena_;
  Indices screened_;    // Ascending.
  Indices cancelling_;  // What the second screen adds to every part.
  std::deque<Part> parts_;
  std::vector<Split> folds_;
};

}  // namespace lindep
