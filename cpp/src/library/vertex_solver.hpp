// What lindep/fit.hpp leaves opaque, so that the back end's interface stays free to change.
#pragma once

#include "lindep/fit.hpp"
#include "lp/solver.hpp"

namespace lindep {

struct VertexSolver {
  Route route;
};

}  // namespace lindep
