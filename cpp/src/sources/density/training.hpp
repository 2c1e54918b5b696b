// Fits the densities, and serves the training rows' posteriors as a score tensor.
//
// The tensor is never stored. Its sources are the informative features, and each line is rebuilt on
// demand from the feature's table and an eight-byte cell.
#pragma once

#include <memory>

#include "base/memory.hpp"
#include "sources/density/densities.hpp"
#include "sources/density/estimator.hpp"

namespace lindep {

class TrainingPosteriors final : public Scores {
 public:
  /// `columns` must outlive this, `options` has its shrinkage set, and `widening` is for the
  /// automatic bandwidth. Without a link, the scores are the posteriors themselves.
  TrainingPosteriors(const Columns& columns, const DensityOptions& options, double widening,
                     std::optional<Link> link, Team& team);

  /// About how much memory that takes.
  static double bytes_needed(const Columns& columns);

  [[nodiscard]] std::shared_ptr<const Densities> densities() const { return densities_; }
  [[nodiscard]] const Indices& source_columns() const { return source_columns_; }

  [[nodiscard]] Positions lines(Index source) const override;
  void read(Index source, Positions numbers, double* out) const override;

  /// Writes sample j's scores to row `rows[j]` of a (rows, columns of X, classes) tensor.
  void write_tensor(Positions rows, double* out, Team& team) const;

 private:
  [[nodiscard]] std::span<const Cell> cells_of(Index source) const;
  void read_cells(Index source, Positions numbers, double shift, double* out) const;
  void read_formula(Index source, Positions numbers, double* out) const;

  const Columns& columns_;
  std::optional<Link> link_;
  bool exact_;
  bool leave_one_out_;
  std::shared_ptr<Densities> densities_;
  Indices source_columns_;
  std::vector<Index> cell_starts_;  // By column.
  Buffer<Cell> cells_;
  std::vector<std::vector<float>> exceptions_;  // By source.
};

}  // namespace lindep
