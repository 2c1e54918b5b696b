// Which classes each kept column speaks for, taken alone, in the training rows.
//
// A number's high values speak for the class with the highest mean, and for any other whose mean is
// over half as far above the classes' average. Its low values do likewise. A level is judged as the
// high values of its indicator.
#pragma once

#include "fit/options.hpp"

namespace lindep {

/// The JSON of the metadata's key `speaks_for`, as in docs/model-format.md. The part's columns
/// have these places among the model's.
std::string speaks_for(const Part& part, Positions places, Team& team);

}  // namespace lindep
