// The one fit, which the C++ library and the Python bindings both call.
#pragma once

#include "fit/fusion/cross_validation.hpp"

namespace lindep {

struct FitResult {
  FittedModel model;
  std::vector<Validation> validations;  ///< One for each setting of the path, if folds were run.
  Status status_of_folds = Status::optimal;
};

FitResult fit(const TrainingData& data, const FitSettings& settings, Team& team);

/// Throws what `fit` would for its settings or its size, before the caller computes the outside
/// members' logits.
void check_fit(const TrainingData& data, const FitSettings& settings, Team& team);

/// Features or members alone, under the sum rule. Unless it is null, `held_out` gets their (rows,
/// sources, classes) probabilities for the training rows.
FittedModel fit_sources(const TrainingData& data, const FitSettings& settings, double* held_out,
                        Team& team);

/// One model for each setting of the options' path, with no folds. The sources are not members.
std::vector<FittedModel> fit_path(const MatrixView& x, const Samples& samples,
                                  const FitSettings& settings, const FusionOptions& options,
                                  Team& team);

/// The number of members that a fit has.
Index count_members(const TrainingData& data, const FitSettings& settings);

}  // namespace lindep
