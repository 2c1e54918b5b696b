// The training ranges of a few columns of each view.
#pragma once

#include "fit/selection/selection.hpp"
#include "model/ranges.hpp"

namespace lindep {

/// Of numbers only: levels have no order, and new dates rightly lie beyond the old.
Ranges measure_ranges(const Part& part);

}  // namespace lindep
