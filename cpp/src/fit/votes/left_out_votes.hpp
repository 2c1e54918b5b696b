// Counts the votes, and serves each training row's with that row left out.
//
// A row with m filled cells in a view adds 1 / sqrt(m) to its class's count in each of them. Every
// class's counts are then scaled to the same total, so that long rows and large classes win
// nothing, and a filled cell counts about 1. With c a class's count and s the column's total,
//
//     vote = linear * c / (s + 4)  +  log * log(1 + 2 c)
//
// for two factors that belong to the view. The least class's vote is taken off all, since the LP
// could use what they share only as an intercept, and is then slow to solve. Leaving a row out
// takes it from c and s, and scales its class back to the common total. Rows that are related are
// left out by folds instead.
#pragma once

#include "fit/votes/filled_cells.hpp"
#include "lp/sparse/scores.hpp"
#include "model/votes/votes.hpp"

namespace lindep {

class LeftOutVotes final : public SparseScores {
 public:
  /// `folds` has each sample's, or is empty. It refers to `samples`.
  LeftOutVotes(const FilledCells& filled, const Samples& samples, Positions folds,
               Vector thresholds, Team& team);

  /// Two for each view: of the linear link, and of the log link.
  Vector factors;

  /// Writes the sum rule's scores that each of those multiplies, as samples by factors by classes.
  void sums_by_factor(Positions samples, double* lines) const;

  [[nodiscard]] Index n_cells() const { return n_cells_; }
  [[nodiscard]] Index n_pairs() const { return n_pairs_; }  ///< Those whose class had the column.

  [[nodiscard]] std::span<const std::uint16_t> classes() const override { return model_.classes; }
  void sum(Positions samples, Values weights, double* lines) const override;
  [[nodiscard]] SparseTerms terms(Index sample, Index label) const override;

  /// By column, as in fit/fusion/importance.hpp, up to a factor.
  [[nodiscard]] Vector leads(Values weights, Values costs) const;

  /// The votes of all the rows, with these weights; or if there are none, under the sum rule.
  [[nodiscard]] Votes weighted(Values weights, Votes::WeightScale scale = {}) const;

 private:
  struct Count {
    float plain, logged;

    Count operator-(Count other) const { return {plain - other.plain, logged - other.logged}; }
  };

  // A filled cell whose column some other row has.
  struct Cell {
    std::int32_t first;  // Of the column's counts, within the sample's table.
    std::uint16_t size,
        own;              // The number of those, and the position of the row's class among them.
    float inverse_total;  // 1 / (s + 4).
    Count left;           // What is left of its own class's count.
  };

  // A sample's cells in one view.
  struct Segment {
    Index begin = 0, end = 0;
    double unit = 0;     // What each of them adds to a count.
    double restore = 0;  // The factor on its class's counts without it.
  };

  static Count count_of(double count);
  void find_pairs(const FilledCells& filled);
  Vector find_units(const FilledCells& filled);
  void count_column(const FilledCells& filled, Index column, Index view, Values restores,
                    Vector& sums);

  // A cell of the i-th of some samples, with what it takes to score it.
  struct Voter : Cell {
    Index i, view;
    const Count* counts;
    Index pair;     // The column's first.
    double factor;  // For the row's length.
  };
  template <class Visit>
  void for_each_cell(Positions samples, const Visit& visit) const;
  [[nodiscard]] double vote(const Voter& cell, Count count) const;

  const Samples& samples_;
  Indices folds_;
  Index n_folds_ = 0;
  Votes model_;  // Without its votes and weights.
  Index n_cells_;
  Index n_pairs_ = 0;
  Index table_size_ = 0;
  Buffer<Count> counts_;  // Laid out as the votes: of all the rows, and then without each fold.
  std::vector<float> totals_;      // Of all the rows, by half and column.
  std::vector<Count> shared_;      // While a column is counted: its least, by table and half.
  std::vector<Segment> segments_;  // Samples by views.
  Vector scales_;                  // Classes by views: from a cell's mass to what it adds.
  Buffer<Cell> cells_;
};

}  // namespace lindep
