// A fit's options as the metadata from which Python restores an estimator's parameters.
#pragma once

#include "lindep/fit.hpp"
#include "model/fusion.hpp"

namespace lindep {

Metadata lcdm_metadata(const FitOptions& options);
Metadata lfdm_metadata(const FitOptions& options);

}  // namespace lindep
