// How much each source matters: what it adds to the score of a row's own class, less what it adds
// to the mean score over the classes, averaged over the training rows with the classes equal.
//
//     importance[k] = sum over l of weights[l, k] * sum over rows j of c[j, l] p[j, k, l]
//     c[j, l] = ([l is j's class] - 1 / L) * (j's share of its class's cost)
//
// Where the training scores leave their own rows out, a source of pure noise comes out near zero.
// The inner sums are one product with the score tensor.
#pragma once

#include "base/samples.hpp"
#include "base/team.hpp"
#include "lp/problem/scores.hpp"

namespace lindep {

/// The inner sums, classes by sources. They serve any weights.
Vector class_contrasts(const Scores& scores, const Samples& samples, const Vector& costs,
                       Team& team);

/// One for each source, with those below zero raised to it. They sum to 1, unless all are zero.
Vector importances(const Vector& contrasts, const Vector& weights, Index n_classes);

}  // namespace lindep
