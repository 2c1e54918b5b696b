// The primal-dual hybrid gradient method: the players take turns at projected ascent steps, and the
// duals answer where the weights are heading. The step size adapts as in Applegate et al.'s PDLP.
#pragma once

#include "lindep/options.hpp"
#include "lp/coupling.hpp"

namespace lindep {

/// What one run of the method hands to the next. Each variable steps by `size` times its metric.
struct StepSize {
  double size = 0;
  double attempts = 1;
};

/// Steps until the regret is well below what it was `before`, or for about `max_steps`. Returns the
/// last iterate or the average, whichever has the smaller regret.
Point run_pdhg(const Saddle& saddle, const BothSides<Vector>& metric, Coupling& coupling,
               const Point& start, const Regret& before, Index max_steps, StepSize& steps,
               Report::Counts& counts, Team& team);

}  // namespace lindep
