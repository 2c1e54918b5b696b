// Moving a fit's results from one list of sources to another.
#pragma once

#include "fusion/fusion.hpp"

namespace lindep {

/// Source k of the result is source `from[k]`, or one that says nothing where that is -1. The
/// entries that are not -1 ascend, and leave out only sources that say nothing, so the features and
/// the scores stay as they are.
Fusion with_sources(Fusion fusion, Positions from);

/// From lines with a value for each of the LP's sources to lines with one for every source. A
/// source that was not in the LP gets `idle`.
Vector over_all_sources(const Vector& values, Positions in_lp, Index n_lines, Index n_sources,
                        double idle);

}  // namespace lindep
