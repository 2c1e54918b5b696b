// The format of sources that the caller computes.
#pragma once

#include "format/densities.hpp"
#include "sources/given/outputs.hpp"
#include "sources/given/probabilities.hpp"

namespace lindep::format {

void write(Writer& out, const GivenProbabilities& sources);
std::shared_ptr<const Sources> read_probabilities(Reader& in, Size size, Link link);

void write(Writer& out, const GivenOutputs& sources);
std::shared_ptr<const Sources> read_outputs(Reader& in, Size size);

}  // namespace lindep::format
