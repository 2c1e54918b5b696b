// Puts sources on one scale, and gives each the weight that its evidence deserves.
//
// Three fits by log loss, on held-out scores:
//
//     1. each source alone, for its temperature;
//     2. the sum of the calibrated sources, for one common factor: they overlap, so it is below 1;
//     3. all of them, each drawn towards its weight from 2 by a prior about as wide as that weight.
//
// So few rows give a calibrated product rule, and many rows a stacked logistic regression.
#pragma once

#include <optional>

#include "fit/fusion/log_loss.hpp"

namespace lindep {

/// `pinned` has a weight, or nothing, for each source.
LogLossFit fit_source_weights(std::span<const Values> scores, const Outcomes& outcomes,
                              std::span<const std::optional<double>> pinned, Team& team);

/// The one factor and the offsets that calibrate some scores. The search starts at `start`.
LogLossFit calibrate(Values scores, const Outcomes& outcomes, double start, Team& team);

}  // namespace lindep
