// The two fits on saved outputs. Each row of `x` holds the sources' outputs in turn, and each
// returns one model for each setting of the path.
#pragma once

#include "fit/fusion/fuse.hpp"
#include "fit/plan/notes.hpp"

namespace lindep {

/// Checks the order of the sources' columns. A blend gives no weight to a source that fails.
void check_outputs(const TrainingData& data, FitSettings& settings, Team& team);

std::vector<FittedModel> fit_blend(const MatrixView& x, const Samples& samples,
                                   const BlendSettings& settings, const FusionOptions& options,
                                   Team& team);

std::vector<FittedModel> fit_lcdm(const MatrixView& x, const Samples& samples, SourcePriors priors,
                                  const FusionOptions& options, Team& team);

/// How each source was read, and what became of it.
Notes notes_on_outputs(const FitSettings& settings, const Fusion& fusion);

/// The memory that the settings' method takes. Throws if their options are not valid.
double combining_bytes(const Samples& samples, Index n_sources, const FitSettings& settings);

/// The whole of equation 18, as the paper states it.
LinearProgram whole_program(const MatrixView& x, const Samples& samples, Setting setting,
                            Team& team);

}  // namespace lindep
