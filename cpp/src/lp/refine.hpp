// Stage 2: a primal-dual interior-point method on the core, with Mehrotra's predictor and corrector
// and Gondzio's further correctors.
//
// At the optimum, every variable x has multipliers z >= 0 for its two limits with
//
//     pull - price + z_lower - z_upper = 0,   (x - lower) z_lower = (upper - x) z_upper = 0.
//
// The method follows the central path, on which those products are all mu instead of 0.
#pragma once

#include "lp/core.hpp"

namespace lindep {

/// Moves `core.point` to a regret of at most `target`, or as near as rounding and time allow. Its
/// start need only be feasible: `regret` says how far it is to be trusted. Returns the steps taken.
Index refine(Core& core, double regret, double target, Team& team);

}  // namespace lindep
