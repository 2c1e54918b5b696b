// The sparse LP on a growing set of rows, assembled.
//
// It has only the weights that those rows meet. All the others of a class are *idle*: they change
// none of these margins, so together they are one slack in the class's sum. Where most weights are
// idle, as with words, that sum constrains nothing.
#pragma once

#include <unordered_map>

#include "lp/problem/problem.hpp"
#include "lp/sparse/margins.hpp"

namespace lindep {

class WorkingLp {
 public:
  /// A sample's score for a class. Its terms number the weights within that class.
  struct Slot {
    Index sample, label;
    SparseTerms terms;
  };

  /// Its margin is the difference of two slots.
  struct Row {
    Index own, rival;
    double cost;
  };

  struct ClassWeights {
    Indices stored{};  ///< The met weights' numbers among the stored ones.
    Vector values{};
    Index n_unmet = 0;  ///< The stored weights that are idle.
    Index n_unstored = 0;
  };

  /// It refers to its arguments. `costs` has a mean of 1.
  WorkingLp(const SparseScores& scores, Positions labels, Values costs, Setting setting);

  /// Adds those that it lacks, with duals of zero.
  void add_rows(std::span<const Margin> more, Team& team);

  [[nodiscard]] Index n_weights() const;
  [[nodiscard]] Index n_entries() const { return n_entries_; }

  /// The least and the largest sum of a class's met weights for which its idle ones can make up.
  [[nodiscard]] std::pair<double, double> sum_range(Index label) const;

  /// The values of a class's idle weights that complete its sum: of the stored, and of the others.
  /// The stored ones leave 1 only if they have to.
  [[nodiscard]] std::pair<double, double> idle_weights(Index label) const;

  [[nodiscard]] Vector stored_weights() const;

  [[nodiscard]] Vector margins() const;

  /// B' u, by class.
  [[nodiscard]] std::vector<Vector> gradients(Values of_duals) const;

  /// In the units of the report, and ascending.
  struct Bounds {
    double lower_bound;  ///< Of the whole LP. It holds whatever the duals and the multipliers are.
    double lagrangian;   ///< Of the weights and the duals together.
    double objective;    ///< Of the weights, on these rows alone.
  };
  [[nodiscard]] Bounds bounds(Team& team) const;

  const double lower, upper;  ///< Of every weight.
  const double budget;
  std::vector<Slot> slots;
  std::vector<Row> rows;
  std::vector<ClassWeights> weights;
  Vector duals;
  Vector multipliers;  ///< Of the classes' sums.

 private:
  const SparseScores& scores_;
  Positions labels_;
  Values costs_;
  Indices positions_;                         // Of each stored weight within its class, or -1.
  std::unordered_map<Index, Index> slot_of_;  // By sample * L + class.
  Index n_entries_ = 0;
};

}  // namespace lindep
