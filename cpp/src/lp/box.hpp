// The set {lower <= x <= upper, with a given sum over each group}, from which both the weights and
// the duals are drawn.
#pragma once

#include "base/team.hpp"

namespace lindep {

struct Box {
  Vector lower, upper;
  std::vector<Index> starts;  ///< Group g holds the variables from starts[g] to starts[g + 1].
  Vector totals;

  [[nodiscard]] Index size() const { return ssize(lower); }
  [[nodiscard]] Index n_groups() const { return ssize(totals); }
  [[nodiscard]] Index size(Index group) const { return starts[group + 1] - starts[group]; }

  template <class Container>
  [[nodiscard]] auto part(Container& values, Index group) const {
    return std::span(values).subspan(starts[group], size(group));
  }
};

/// The most that pull . x can be in a box, with the price of each group that proves it. The best x
/// is at its upper limit where the pull exceeds the price, and at its lower limit below it.
struct BestResponse {
  double value = 0;
  Vector prices;
};
BestResponse best_response(const Box& box, const Vector& pull, Team& team);

/// Sets one group of `out` to clamp(x + step * metric * (pull - price)), with the price that meets
/// the group's total: a projected ascent step. `price` comes in as a guess.
void ascend(const Box& box, Index group, const Vector& x, const Vector& pull, const Vector& metric,
            double step, double& price, Vector& out);

/// The distance of each variable from its nearer limit, as a share of its range.
Vector depths(const Box& box, const Vector& x);

/// Moves a nearly feasible `x` into the box, leaving alone what is at a limit if that is possible.
void repair(const Box& box, Vector& x);

}  // namespace lindep
