// The class priors that a classifier's probabilities hold, which the paper's LP takes to be equal.
#pragma once

#include "base/samples.hpp"
#include "base/team.hpp"

namespace lindep {

/// For each source of the checked tensor `x`, a line of priors up to a factor. They are those whose
/// removal leaves the least log loss when the classes count equally. Most classifiers hold either
/// equal priors or the training shares, so the better of those is kept unless the rows reject it.
/// The result is empty if all hold equal priors.
Vector fit_source_priors(const MatrixView& x, const Samples& samples, Team& team);

}  // namespace lindep
