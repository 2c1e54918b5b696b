// Values for FitOptions::solver. Link lindep::highs to use them.
#pragma once

#include "lindep/fit.hpp"

namespace lindep {

/// Reduces the LP, and has HiGHS solve its core to a vertex.
[[nodiscard]] std::shared_ptr<const VertexSolver> highs();

/// Gives HiGHS the whole LP, which is far slower.
[[nodiscard]] std::shared_ptr<const VertexSolver> highs_full();

}  // namespace lindep
