// The improved Sheather-Jones bandwidth of Botev, Grotowski and Kroese (2010).
//
// The best squared bandwidth t depends on the roughness of the density's second derivative; the
// best t for estimating that depends on the third derivative's, and so on. The rule starts this
// chain at the seventh derivative with t itself, and looks for the t that comes back unchanged.
#pragma once

#include <optional>

#include "model/densities/mixture.hpp"

namespace lindep {

/// Nothing if the chain has no fixed point, as is common for small or tied samples.
std::optional<double> diffusion_bandwidth(Atoms atoms, double n_samples);

}  // namespace lindep
