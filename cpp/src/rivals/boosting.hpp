// Equation 4, the LP of the boosting rivals, restricted to some of its rows and weights.
//
// It has the layout of assemble.hpp, but each class's weights lie on the simplex, and all of a
// sample's rows share one slack.
#pragma once

#include "lp/finish/backend.hpp"

namespace lindep {

struct Boosting {
  Values scores;                  ///< Samples by sources by classes.
  Positions labels;               ///< By sample.
  Values costs;                   ///< Of each sample's slack.
  double budget;                  ///< The margin's reward: nu times the sum of the costs.
  Index n_classes;                ///< With one vector of weights each, or one for them all.
  std::span<const bool> rows;     ///< Samples by classes: the rivals to keep.
  std::span<const bool> weights;  ///< Vectors by sources: the weights to keep.
};

/// The objective is the budget times that of the paper.
LinearProgram assemble(const Boosting& problem, Team& team);

}  // namespace lindep
