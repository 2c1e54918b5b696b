// A fit's options as the metadata from which Python restores an estimator's parameters.
#pragma once

#include "format/model.hpp"
#include "lindep/fit.hpp"

namespace lindep {

format::Metadata lcdm_metadata(const FitOptions& options);
format::Metadata lfdm_metadata(const FitOptions& options);

}  // namespace lindep
