// A fit's options as the notes from which Python restores an estimator's parameters.
#pragma once

#include "format/model.hpp"
#include "lindep/fit.hpp"

namespace lindep {

format::Notes lcdm_notes(const FitOptions& options);
format::Notes lfdm_notes(const FitOptions& options);

}  // namespace lindep
