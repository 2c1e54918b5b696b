// The moments from which a blend reweights its sources where some are absent.
#pragma once

#include "base/samples.hpp"
#include "fit/fusion/source_weights.hpp"
#include "model/outputs/reweighting.hpp"

namespace lindep {

/// Of the sources that are not pinned; of very many, the most useful. The classes count equally.
Reweighting fit_reweighting(const std::vector<HeldOutSource>& sources, const LogLossFit& weighed,
                            double temperature, const Samples& samples);

}  // namespace lindep
