// The front end for classifiers' probabilities, which the C++ library and the Python bindings both
// call. Each row of `x` holds every source's probabilities in turn.
#pragma once

#include <array>

#include "fusion/fuse.hpp"

namespace lindep {

/// The class priors that the sources' probabilities hold: equal ones, or as the rows show.
enum class SourcePriors : std::uint8_t { equal, fitted };
constexpr auto names_of(SourcePriors) { return std::array{"equal", "fit"}; }

/// LCDM: one fusion for each setting of the path.
std::vector<Fusion> fit_scores(const MatrixView& x, const Samples& samples,
                               const FusionOptions& options, Team& team,
                               SourcePriors priors = SourcePriors::equal);

/// The whole of equation 18, as the paper states it.
LinearProgram whole_program(const MatrixView& x, const Samples& samples, Setting setting,
                            Team& team);

}  // namespace lindep
