// From the public types to the front end's. NumPy and SciPy do the same for the Python package.
#pragma once

#include "base/samples.hpp"
#include "lindep/options.hpp"
#include "lindep/targets.hpp"

namespace lindep {

struct Encoded {
  std::vector<Label> classes;
  Samples samples;
};

Encoded encode_targets(const Targets& targets, Index n_rows);

/// Throws if sparse `x` is malformed, or stores an entry twice. Allocates nothing.
void check_features(const MatrixView& x);

/// Throws unless they are columns of `x`.
Indices categorical_columns(const DensityOptions& options, const MatrixView& x);

/// `per_row` zeros for each row of `x`, after a check that there is memory for them.
Vector new_output(const MatrixView& x, Index per_row);

}  // namespace lindep
