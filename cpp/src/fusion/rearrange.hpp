// The same LFDM on other columns.
#pragma once

#include "fusion/fusion.hpp"

namespace lindep {

/// Source k of the result is source `from[k]`, or one that says nothing where that is -1. The
/// entries that are not -1 ascend, and leave out only sources that say nothing, so the features and
/// the scores stay as they are.
Fusion with_sources(Fusion fusion, Positions from);

}  // namespace lindep
