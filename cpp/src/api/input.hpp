// From the public types to the core's, with the checks that the Python package makes for itself.
#pragma once

#include "base/samples.hpp"
#include "base/team.hpp"
#include "lindep/control.hpp"
#include "lindep/options.hpp"
#include "lindep/targets.hpp"

namespace lindep {

/// `control` must outlive the team.
Team team_for(const Control& control);

struct Encoded {
  std::vector<Label> classes;
  Samples samples;
};

Encoded encode_targets(const Targets& targets, Index n_rows);

/// Throws if an enumeration holds a number that is none of its enumerators.
void check_choices(const DensityOptions& options);

/// Throws if sparse `x` is malformed, or stores an entry twice. Allocates nothing.
void check_features(const MatrixView& x);

/// Throws unless each source of each row is probabilities, or missing. Allocates nothing.
void check_probabilities(const MatrixView& x, Index n_classes);

/// `per_row` zeros for each row of `x`, after a check that there is memory for them, and for
/// `more_bytes` a row besides.
Vector new_output(const MatrixView& x, Index per_row, Index more_bytes = 0);

}  // namespace lindep
