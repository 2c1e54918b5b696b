// The primal-dual hybrid gradient method (Chambolle and Pock, 2011) on the saddle problem:
//
//     w+ = project(w + step * scaling * B' u)
//     u+ = project(u - step * scaling * B (2 w+ - w))
//
// The adaptive step size, the averaging and the restart are those of PDLP (Applegate et al.,
// "Practical large-scale linear programming using primal-dual hybrid gradient", 2021). Both sets
// are bounded, so the plain duality gap serves where PDLP needs a normalised one.
#pragma once

#include "lindep/options.hpp"
#include "lp/screen/preconditioner.hpp"

namespace lindep {

/// What one run of the method hands to the next. Each variable steps by `size` times its scaling.
struct StepSize {
  double size = 0;
  double attempts = 1;
};

/// Steps until the gap is well below what it was `before`, or for about `max_steps`. Returns the
/// last iterate or the average, whichever has the smaller gap.
Point run_pdhg(const Saddle& saddle, const BothSides<Vector>& scaling,
               DualPreconditioner& preconditioner, const Point& start, const DualityGap& before,
               Index max_steps, StepSize& steps, Report::Counts& counts, Team& team);

}  // namespace lindep
