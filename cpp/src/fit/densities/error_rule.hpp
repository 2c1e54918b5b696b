// LFDM's nu and max_deviation, from the errors that the sum rule makes on left-out rows.
//
// The LP maximises the mean of the nu n smallest margins of a row over a rival class. If no weights
// make that positive, it does best by making all scores alike. So nu must be at least the value at
// which that mean is zero. Just above it, the LP attends to the rows that decide the boundary.
//
// The sum rule gives one such value. The weights that are best there give a smaller one.
//
// The weights are there to model dependence. Independent features leave the sum rule calibrated,
// and dependent ones make it too sure. So the weights' freedom grows with its temperature, and with
// the rows that there are for each weight. It grows again once the weights far outnumber the rows:
// their errors then average out, and the many weak features need to give way.
#pragma once

#include "fit/densities/training.hpp"
#include "fit/fusion/fuse.hpp"

namespace lindep {

struct ErrorRule {
  /// What all the settings of the options' path give is kept.
  static ErrorRule of(const TrainingScores& scores, const Outcomes& plain,
                      const FusionOptions& options, Team& team);

  Setting setting;
  Vector slack_costs{};  ///< A rare class counts for more in them.
  Vector summed{};       ///< The sum rule's scores, classes by samples.
};

}  // namespace lindep
