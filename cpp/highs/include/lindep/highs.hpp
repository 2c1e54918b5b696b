// Values for FitOptions::solver. Link lindep::highs to use them.
#pragma once

#include "lindep/fit.hpp"

namespace lindep {

/// Reduces the LP, and has HiGHS solve its working set to a vertex, unless that would be slow.
[[nodiscard]] std::shared_ptr<const VertexSolver> highs();

/// The same, however slow it is.
[[nodiscard]] std::shared_ptr<const VertexSolver> highs_vertex();

/// Gives HiGHS the whole LP, which is far slower.
[[nodiscard]] std::shared_ptr<const VertexSolver> highs_full();

}  // namespace lindep
