// The one fit, which the C++ library and the Python bindings both call.
#pragma once

#include "fit/fusion/cross_validation.hpp"

namespace lindep {

struct FitResult {
  FittedModel model;
  std::vector<Validation> validations;  ///< One for each setting of the path, if folds were run.
  Status status_of_folds = Status::optimal;
  /// Where it decides whether dropping columns has paid: the summed log loss of fused members, or
  /// the mean one of LFDM on the folds that chose anew.
  double held_out_loss = 0;
};

FitResult fit(const TrainingData& data, const FitSettings& settings, Team& team);

/// Throws what `fit` would for its settings or the members' size, before the caller computes the
/// outside members' logits.
void check_fit(const TrainingData& data, const FitSettings& settings, Team& team);

/// Every feature's densities, under the sum rule. Unless it is null, `posteriors` gets their (rows,
/// features, classes) values for the training rows.
FittedModel fit_posteriors(const TrainingData& data, const FitSettings& settings,
                           double* posteriors, Team& team);

/// The members under the sum rule, and their (rows, members, classes) held-out probabilities.
std::pair<FittedModel, Vector> fit_members_alone(const TrainingData& data,
                                                 const FitSettings& settings, Team& team);

/// One model for each setting of the options' path, with no folds. The sources are not members.
std::vector<FittedModel> fit_path(const Part& part, const Samples& samples,
                                  const FusionOptions& options, Team& team);

}  // namespace lindep
