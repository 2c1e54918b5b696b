// From the training rows' held-out probabilities to what the model keeps of them.
#pragma once

#include "base/samples.hpp"
#include "model/held_out.hpp"

namespace lindep {

/// `probabilities` has a line for each row of X, which is NaN if it was not held out.
std::vector<float> own_probabilities(Values probabilities, const Samples& samples);

/// `distances` has one for each row of X, which is NaN if it was not measured; or else it is empty.
void add_strangeness(Values probabilities, Values distances, const Samples& samples,
                     HeldOutQuantiles& quantiles);

}  // namespace lindep
