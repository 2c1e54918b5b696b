// A fit's options as the metadata from which Python restores an estimator's parameters.
#pragma once

#include "fit/options.hpp"
#include "lindep/fit.hpp"
#include "model/fusion.hpp"

namespace lindep {

Metadata parameters_as_metadata(const FitOptions& options, const FitSettings& settings);

}  // namespace lindep
