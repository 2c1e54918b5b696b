// Whether to screen columns that vote at all.
//
// The screen costs as much for a word that is seen once as for a common one, and rare words are too
// weak for it one by one, though they decide together. So it is first tried on the commoner columns
// alone, and what it would keep must then beat all the votes on the left-out rows.
#pragma once

#include "fit/options.hpp"

namespace lindep {

/// `uncut` has every column, and its views all vote.
bool may_gain_by_cut(const Part& uncut, Team& team);

}  // namespace lindep
