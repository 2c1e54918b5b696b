// The feasible set of either side of the saddle problem: a box, cut by one equation per group.
//
//     lower <= x <= upper,    the sum of x over group g = totals[g]
//
// Maximising a linear function on it is a continuous knapsack problem, and projecting onto it a
// quadratic one (Kiwiel, "Variable fixing algorithms for the continuous quadratic knapsack
// problem", 2008). Either comes down to finding the multiplier of each group's equation.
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

/// The maximum of gradient . x, with the multipliers that prove it. The best x is at its upper
/// bound where its reduced cost, the gradient less the multiplier, is positive, and at its lower if
/// negative.
struct BestResponse {
  double value = 0;
  Vector multipliers;
};
BestResponse best_response(const Box& box, const Vector& gradient, Team& team);

/// Sets one group of `out` to clamp(x + step * scaling * (gradient - multiplier)), with the
/// multiplier that meets the group's total: a projected ascent step. `multiplier` comes in as a
/// guess.
void ascend(const Box& box, Index group, const Vector& x, const Vector& gradient,
            const Vector& scaling, double step, double& multiplier, Vector& out);

/// The distance of each variable from its nearer bound, as a share of its range.
Vector depths(const Box& box, const Vector& x);

/// Moves a nearly feasible `x` into the box, leaving alone what is at a bound if that is possible.
void repair(const Box& box, Vector& x);

}  // namespace lindep
