// Choosing among a path's settings by their scores on held-out rows.
#pragma once

#include <functional>

#include "fit/fusion/fuse.hpp"

namespace lindep {

/// One model for each setting of a path, and the matrix that they read.
struct FoldModels {
  MatrixView x;
  std::vector<FittedModel> models;
};

/// Given a fold's number and its training samples.
using PathFitter = std::function<FoldModels(Index, const Samples&, const FusionOptions&, Team&)>;

/// One setting's figures over the folds.
struct Validation {
  double accuracy = 0;
  double accuracy_deviation = 0;
  double log_loss = 0;
};

class CrossValidation {
 public:
  /// Fits every setting on every fold. `samples` and `options` must outlive this.
  CrossValidation(const PathFitter& fit, const Samples& samples, const FusionOptions& options,
                  std::span<const Split> folds, Team& team);

  [[nodiscard]] const std::vector<Validation>& validations() const { return validations_; }

  /// The most accurate setting; among equals, the one of least log loss.
  [[nodiscard]] Index best() const;

  /// Optimal, or how one of the fits stopped short.
  [[nodiscard]] Status status() const { return status_; }

  /// The best setting's summed log loss, at the temperature that suits its held-out scores.
  [[nodiscard]] double calibrated_loss(const Vector& log_priors) const;

  /// The best setting's (rows of X, classes) probabilities at that temperature; NaN if never
  /// tested.
  [[nodiscard]] Vector probabilities(Index n_rows, const Vector& log_priors) const;

  /// Gives a fusion the temperature that suits the best setting's held-out scores.
  void calibrate(Fusion& fusion) const;

 private:
  [[nodiscard]] double temperature(const Vector& log_priors) const;
  void score(std::vector<FittedModel> models, const MatrixView& x, Positions test, Team& team);

  const Samples& samples_;
  Vector costs_;
  std::vector<Validation> validations_;
  Indices held_out_;            // The samples, fold after fold.
  std::vector<Vector> scores_;  // By setting: their lines, without the priors' term.
  Status status_ = Status::optimal;
};

}  // namespace lindep
