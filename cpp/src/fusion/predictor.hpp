// A fusion, arranged for prediction. It knows no solver, and is safe to share between threads.
#pragma once

#include "fusion/fusion.hpp"

namespace lindep {

class Predictor {
 public:
  explicit Predictor(Fusion fusion);

  [[nodiscard]] const Fusion& fusion() const { return fusion_; }

  /// Writes the (rows, classes) scores, with the intercepts.
  void scores(const MatrixView& given, double* out, Team& team) const;

  /// Writes their softmax at the model's temperature.
  void probabilities(const MatrixView& x, double* out, Team& team) const;

  /// For two classes, writes each row's log odds of the second, less those of the priors.
  void log_likelihood_ratios(const MatrixView& x, double* out, Team& team) const;

  /// Writes the (rows, sources, classes) terms of the scores, without the intercepts.
  void contributions(const MatrixView& given, double* out, Team& team) const;

 private:
  void check(const MatrixView& x) const;

  // What the sources read, checked: `x` itself, or the pool's probabilities in `storage`.
  MatrixView input_of_sources(const MatrixView& x, Vector& storage, Team& team) const;

  Fusion fusion_;
  Vector intercepts_;
  std::vector<std::shared_ptr<const WeightedSum>> sums_;  // One for each set of sources.
};

}  // namespace lindep
