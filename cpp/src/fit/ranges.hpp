// The training ranges of a few columns of each view.
#pragma once

#include "fit/options.hpp"
#include "model/fusion.hpp"

namespace lindep {

/// Of numbers only: levels have no order, and new dates rightly lie beyond the old.
/// The `skipped` views get none.
Ranges measure_ranges(const Part& part, const std::vector<bool>& skipped = {});

/// Gives a model those, and the classes that each column speaks for.
void describe_features(const Part& part, FittedModel& model, Team& team,
                       const std::vector<bool>& skipped = {});

}  // namespace lindep
