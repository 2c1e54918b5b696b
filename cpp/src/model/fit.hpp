// The fit pipeline: from features or scores to fusions.
#pragma once

#include "base/samples.hpp"
#include "lp/solver.hpp"
#include "model/fusion.hpp"

namespace lindep {

struct FusionOptions {
  struct Choice {
    std::optional<double> nu, max_deviation;  ///< Automatic if empty.
  };
  std::vector<Choice> path{{}};  ///< One fusion is fitted for each, starting from the one before.
  Link link = Link::linear;
  double tolerance = 1e-8;
  Vector class_weights;  ///< On the slacks' costs and the class shares; empty for all ones.
  Route route;
};

/// LFDM.
std::vector<Fusion> fit_features(const MatrixView& x, const Samples& samples,
                                 const DensityOptions& density, const FusionOptions& options,
                                 Team& team);

/// LCDM. Each row of `x` holds every source's probabilities in turn.
std::vector<Fusion> fit_scores(const MatrixView& x, const Samples& samples,
                               const FusionOptions& options, Team& team);

/// The densities alone. Unless `posteriors` is null, it gets the (rows, columns, classes) training
/// posteriors.
std::shared_ptr<const Densities> fit_densities(const MatrixView& x, const Samples& samples,
                                               const DensityOptions& options, double* posteriors,
                                               Team& team);

/// The whole of equation 18 for such scores, as the paper states it.
LinearProgram whole_program(const MatrixView& x, const Samples& samples, double nu,
                            double max_deviation, Team& team);

/// Refits the temperature to (rows, classes) scores of held-out rows, given without intercepts.
void calibrate(Fusion& fusion, const MatrixView& scores, const Samples& samples);

}  // namespace lindep
