// Stage 2: the interior-point method on the undecided variables, with a watch on all the others.
#pragma once

#include "lp/problem.hpp"
#include "lp/watch.hpp"

namespace lindep {

struct Refined {
  Core core;  ///< Its point is feasible.
  Selection selection;
  Index steps = 0;
};

/// Reaches a regret of at most `target` on the core, or as near as rounding and time allow. `start`
/// has exact pulls.
Refined refine(const Problem& problem, Watch watch, const Point& start, const Regret& regret,
               Selection selection, double target, Team& team);

}  // namespace lindep
