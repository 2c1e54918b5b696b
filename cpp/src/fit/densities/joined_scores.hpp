// The training scores of a wide table with some categorical columns: the numbers' in the compact
// layout of ranked_scores.hpp, and after them the categories' in that of cell_scores.hpp.
#pragma once

#include "fit/densities/cell_scores.hpp"
#include "fit/densities/ranked_scores.hpp"

namespace lindep {

class JoinedScores final : public TrainingScores {
 public:
  JoinedScores(const Columns& columns, const DensityPlan& plan, Team& team);

  void leave_each_out() override;

  [[nodiscard]] Positions lines(Index source) const override { return columns_.lines(source); }
  void read(Index source, Positions numbers, double* out) const override;

  [[nodiscard]] Index block_size() const override { return numbers_.block_size(); }
  void summarise(Positions sources, Summary* summaries, double* spreads, double* sums,
                 Vector& scratch) const override;
  void multiply(Positions sources, std::span<const Product> products,
                Vector& scratch) const override;
  void read_columns(Index source, std::span<const Column> columns, Vector& scratch) const override;

 private:
  [[nodiscard]] Index n_numbers() const { return numbers_.shape().n_sources; }
  [[nodiscard]] Index count_numbers(Positions sources) const {
    return std::ranges::lower_bound(sources, n_numbers()) - sources.begin();
  }

  CellScores categories_;
  RankedScores numbers_;
};

}  // namespace lindep
