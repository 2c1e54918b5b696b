// One model from a way to fit a path of settings, with any folds that choose or calibrate it.
#pragma once

#include "fit/fusion/cross_validation.hpp"
#include "fit/plan/notes.hpp"

namespace lindep {

struct FitResult {
  FittedModel model;
  std::vector<Validation>
      validations{};  ///< For each setting of the path, if folds were asked for.
  Status status_of_folds = Status::optimal;
  /// The (rows of X, classes) held-out probabilities, with NaN for a row that has none; or empty.
  Vector held_out{};
  Notes notes{};
};

/// As a PathFitter's fold, it asks for a fit of all the rows.
constexpr Index kAllRows = -1;

/// Chooses a setting on the part's folds if that is asked for, and fits it to all the rows. Any
/// `own_folds` stand in for those, and also give the temperature.
FitResult fit_validated(const Part& part, std::span<const Split> own_folds, const PathFitter& fit,
                        Team& team);

}  // namespace lindep
