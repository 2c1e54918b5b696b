// LFDM with sparse views.
//
//  1. The votes are summed, as in summed_votes.hpp.
//  2. The LP weights the votes.
//  3. Any dense columns get densities, and an LP of their own if they tell much besides the votes.
//     The log loss weights the parts, so that many weak columns cannot drown a few strong ones.
#pragma once

#include "fit/fusion/fuse.hpp"
#include "fit/plan/features.hpp"

namespace lindep {

/// One model for each setting of the path.
std::vector<FittedModel> fit_sparse_features(const Part& part, const FeaturePlan& plan,
                                             const Samples& samples, const FusionOptions& options,
                                             Team& team);

}  // namespace lindep
