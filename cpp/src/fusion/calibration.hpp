// From class scores s to probabilities: softmax(s / T + log priors).
#pragma once

#include "base/samples.hpp"

namespace lindep {

/// log(L * share) by weighted class shares: zeros for equal classes. A class without rows counts
/// as the rarest of the others, and one whose rows have no weight as vanishingly rare.
Vector log_priors(Positions labels, Values weights, Index n_classes);

/// The T with the least log loss. `scores` is classes by samples. As in Platt's method, the targets
/// give a sample's worth of doubt to the other classes, which keeps T positive on separable rows.
double fit_temperature(Values scores, Positions labels, Values weights, Values log_priors);

/// The same for a dense matrix with a row for each row of `samples`, and a column per class.
double fit_temperature(const MatrixView& scores, const Samples& samples, Values log_priors);

}  // namespace lindep
