// Stage 3: from an interior-point optimum to a vertex, by the simplex method.
#pragma once

#include "lp/backend.hpp"
#include "lp/problem.hpp"

namespace lindep {

/// Gives the selected part of the LP to the back end and writes its answer into the values of
/// `point`, whose pulls must be exact on the selection. False if there is no answer.
bool solve_directly(const Problem& problem, const Selection& selection,
                    const std::optional<Basis>& basis, const Backend& backend, Point& point,
                    Team& team);

/// What is left to solve once a refined core's variables are put on the limits that they are next
/// to.
struct Crossover {
  /// `point` is the whole problem's, and `selection` made `core` of it.
  Crossover(const Problem& problem, const Core& core, const Selection& selection, Point point,
            Team& team);

  /// Whether the simplex method would take long, only to change digits beyond the tolerance.
  [[nodiscard]] bool too_costly() const;

  Point point;
  Selection selection;
  Basis basis;
  Index surplus = 0;  ///< Variables off their limits beyond those of a vertex: about a pivot each.
};

}  // namespace lindep
