// A weight for each of a view's dimensions.
//
// Relevance is the share of a dimension's variance that lies between the classes. It is fitted to
// the labels, so a row that helped to fit it looks closer to its own class than a new row would:
// among thousands of features, enough to make noise look perfect. A held-out row is therefore
// weighted by the relevance of the other rows, which a few running sums give.
#pragma once

#include "base/team.hpp"
#include "fit/kernels/hold_outs.hpp"
#include "model/kernels/geometry.hpp"

namespace lindep {

struct Relevance {
  Vector weights;
  Queries held_out;  ///< One for each entry of the hold-outs.
};

Relevance fit_relevance(const Points& points, const Samples& samples, const HoldOuts& sets,
                        Team& team);

/// Weights that need no labels: a word's squared inverse document frequency, and otherwise 1.
Vector broad_weights(const Points& points);

}  // namespace lindep
