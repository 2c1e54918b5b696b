// The second stage: the interior-point method on the working set, in double precision.
//
// PDHG gains digits slowly, but has shown which variables matter: usually a few hundred rows and a
// few thousand weights. On those, Newton's method reaches the tolerance in about fifteen steps,
// each of which factors one dense matrix. The step guard grows the working set where it was too
// small.
#pragma once

#include "lp/problem/problem.hpp"
#include "lp/refine/step_guard.hpp"

namespace lindep {

struct Refined {
  Subproblem subproblem;  ///< Its point is feasible.
  Selection selection;
  Index steps = 0;
};

/// Reaches a gap of at most `target` on the subproblem, or as near as rounding and time allow.
/// `start` has exact gradients.
Refined refine(const Problem& problem, StepGuard guard, const Point& start, const DualityGap& gap,
               Selection selection, double target, Team& team);

}  // namespace lindep
