// The one fit, which the C++ library and the Python bindings both call.
#pragma once

#include "fit/validated.hpp"
#include "model/densities/densities.hpp"

namespace lindep {

FitResult fit(const TrainingData& data, const FitSettings& settings, Team& team);

/// Throws what `fit` would for its settings or the members' size, before the caller computes the
/// outside members' logits.
void check_fit(const TrainingData& data, const FitSettings& settings, Team& team);

/// Warns of saved outputs whose columns are in another order than the classes, or throws.
void check_column_order(const TrainingData& data, const FitSettings& settings, Team& team);

/// Every feature's densities. Unless it is null, `posteriors` gets their (rows, features, classes)
/// values for the training rows.
std::shared_ptr<const Densities> fit_posteriors(const TrainingData& data,
                                                const FitSettings& settings, double* posteriors,
                                                Team& team);

/// The members under the sum rule, and their (rows, members, classes) held-out probabilities.
std::pair<FittedModel, Vector> fit_members_alone(const TrainingData& data,
                                                 const FitSettings& settings, Team& team);

/// One model for each setting of the path, on every column and with no folds. The sources are not
/// members.
std::vector<FittedModel> fit_path(const TrainingData& data, const FitSettings& settings,
                                  Team& team);

}  // namespace lindep
