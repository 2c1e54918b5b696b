// LFDM's temperature and offsets, without folds.
//
// Leave each training row's own kernel out, and two sets of scores bracket those of new rows:
//
//     fused    under the LP's weights, which have seen the row: too good
//     summed   under equal weights, which have seen nothing: unbiased, but of a weaker model
//
// Each gives a sharpness, 1 / temperature, by least log loss, for scores of unit spread. The model
// gets their geometric mean, or nearly the first where there are too few weights to fit any noise.
// Any offsets are then fitted to the fused scores at that sharpness.
#pragma once

#include "fit/fusion/newton.hpp"
#include "model/fusion.hpp"

namespace lindep {

/// Of the prior on the offsets.
double offset_precision(const Outcomes& outcomes, Index n_weights);

/// Sets the temperature, the fallback's weight, and the offsets if asked. Both sets of scores are
/// classes by samples. `trust` is the weight of the fused ones in the geometric mean.
void calibrate_features(Values fused, Values summed, const Outcomes& outcomes, Index n_weights,
                        double trust, bool with_offsets, Fusion& fusion, Team& team);

}  // namespace lindep
