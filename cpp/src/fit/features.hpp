// The course of an LFDM fit: its columns, its plan, and the folds that judge both.
#pragma once

#include "fit/plan/features.hpp"
#include "fit/validated.hpp"

namespace lindep {

/// The model's layout lists the columns that were kept.
FitResult fit_lfdm(const Part& offered, Team& team);

/// Screens a part that has its profile, if the plan needs that evidence.
Part with_evidence(Part part, Team& team);

/// One model for each setting of the options' path.
std::vector<FittedModel> fit_lfdm_path(const Part& part, const Regimes& regimes,
                                       const Samples& samples, const FusionOptions& options,
                                       Team& team);

}  // namespace lindep
