// Whether to screen columns that vote at all.
//
// Rare words are too weak for the screen one by one, though they decide together, and in a column
// of mostly zeros it hardly sees the values' sizes. So it is first tried on the commoner columns
// alone, and the votes of all that it would drop must then tell little on left-out rows.
#pragma once

#include "fit/options.hpp"

namespace lindep {

/// The disjoint views, without the sparse columns that must all be kept. A part that has no profile
/// has none of those.
std::vector<Indices> views_to_screen(const Part& offered, Team& team);

}  // namespace lindep
