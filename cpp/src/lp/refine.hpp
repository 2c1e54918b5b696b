// Stage 2: the interior-point method on the undecided variables, with a watch on all the others.
//
// No selection is safe in advance. A class with little dual weight can move far at almost no cost,
// and takes rows past the margin that looked decided. Found afterwards, such a miss costs a whole
// new solve. So each step is first tried on the sketch: it stops short of where a frozen variable
// would want to leave its limit, and the variables that it threatens join the core while they can
// still do so without a jolt.
#pragma once

#include "lp/problem.hpp"

namespace lindep {

struct Refined {
  Core core;  ///< Its point is feasible.
  Selection selection;
  Index steps = 0;
};

/// Reaches a regret of at most `target` on the core, or as near as rounding and time allow. `start`
/// has exact pulls, and `sketch` is the whole game with approximate blocks.
Refined refine(const Problem& problem, const Saddle& sketch, const Point& start,
               const Regret& regret, Selection selection, double target, Team& team);

}  // namespace lindep
