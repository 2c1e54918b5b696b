// The training scores of features of any kind, each fitted by itself: a table and, for each line,
// the eight-byte Cell of estimator.hpp.
#pragma once

#include "base/memory.hpp"
#include "fit/densities/estimator.hpp"
#include "fit/densities/training.hpp"

namespace lindep {

class CellScores final : public TrainingScores {
 public:
  /// Of these ascending columns.
  CellScores(const Columns& columns, const DensityPlan& plan, Positions candidates, Team& team);

  /// About how much memory that takes. The tables' sizes depend on the values, so this fits a few.
  static double bytes_needed(const Columns& columns, const DensityPlan& plan, Positions candidates,
                             Team& team);

  [[nodiscard]] Positions lines(Index source) const override;
  void read(Index source, Positions numbers, double* out) const override;

 private:
  void find_centres(Team& team);
  void merge_groups();
  [[nodiscard]] std::span<const Cell> cells_of(Index source) const;
  void read_linked(Index source, Positions numbers, double* out) const;
  void read_cells(Index source, Positions numbers, double shift, double* out) const;
  void read_formula(Index source, Positions numbers, double* out) const;

  std::vector<Index> cell_starts_;  // By column.
  Buffer<Cell> cells_;
  std::vector<std::vector<float>> exceptions_;  // By source.
};

}  // namespace lindep
