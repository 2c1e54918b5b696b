// From posteriors to the centred scores p of the LP.
#pragma once

#include "base/support.hpp"
#include "lindep/options.hpp"

namespace lindep {

/// The log link counts smaller posteriors as this, so that no source has a veto.
constexpr double kLogFloor = 1e-6;

/// In place, on padded lines: subtracts the prior, or takes logarithms and subtracts their mean.
void apply_link(Link link, double* lines, Index n_lines, Index n_classes);

}  // namespace lindep
