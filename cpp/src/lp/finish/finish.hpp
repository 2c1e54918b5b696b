// The third stage: crossover, from the interior-point optimum to a vertex.
//
// The interior-point method ends near the centre of the optimal face. The variables that are next
// to a bound are put on it, those furthest from one form a basis (Andersen and Ye, "Combining
// interior-point and pivoting algorithms for linear programming", 1996), and HiGHS's simplex method
// solves the small LP that is left, from that basis.
#pragma once

#include "lp/finish/backend.hpp"
#include "lp/problem/problem.hpp"

namespace lindep {

/// Gives the selected part of an LP to the back end and writes its answer into the values of the
/// whole `point`. `largest` is the size of the scores. False if there is no answer.
bool solve_directly(const Subproblem& subproblem, const Selection& selection, double largest,
                    double budget, const std::optional<Basis>& basis, const Backend& backend,
                    Point& point, Team& team);

/// What is left to solve once a refined subproblem's variables are put on the bounds that they are
/// next to.
struct Crossover {
  /// `point` is the whole problem's, and `selection` made `subproblem` of it.
  Crossover(const Problem& problem, const Subproblem& subproblem, const Selection& selection,
            Point point, Team& team);

  /// Whether the simplex method would take long, only to change digits beyond the tolerance.
  /// A fit whose passes cost many nanoseconds can afford more.
  [[nodiscard]] bool too_costly(double pass_cost) const;

  Point point;
  Selection selection;
  Basis basis;
  Index surplus = 0;  ///< Variables off their bounds beyond those of a vertex: about a pivot each.
};

/// A factor on the limits of a finish, which grows with the cost of a pass over the tensor.
double finish_allowance(double pass_cost);

}  // namespace lindep
