// A fitted LFDM or LCDM, and its predictions. It knows no solver.
#pragma once

#include <memory>

#include "density/densities.hpp"

namespace lindep {

struct Fusion {
  /// LFDM's posteriors. Null for LCDM, whose input is `n_classes` probabilities for each source.
  std::shared_ptr<const Densities> densities;
  Index n_classes = 0;
  Link link = Link::linear;
  Vector weights;     ///< Classes by sources.
  Vector log_priors;  ///< log(L * share) of each class.
  double temperature = 1;
  double margin = 0;
  double nu = 0;
  double max_deviation = 0;
  Report report;

  [[nodiscard]] Index n_sources() const { return ssize(weights) / n_classes; }
  [[nodiscard]] Index n_inputs() const { return densities ? n_sources() : ssize(weights); }
  [[nodiscard]] double intercept(Index label) const { return temperature * log_priors[label]; }
  [[nodiscard]] Vector intercepts() const;
};

/// A fusion, arranged for prediction. Safe to share between threads.
class Predictor {
 public:
  explicit Predictor(Fusion fusion);

  [[nodiscard]] const Fusion& fusion() const { return fusion_; }

  /// Writes the (rows, classes) scores of equation 14, with the intercepts. Allocates nothing.
  void scores(const MatrixView& x, double* out) const;
  void scores(const MatrixView& x, double* out, Team& team) const;

  /// Writes the (rows, sources, classes) terms of those scores, without the intercepts.
  void contributions(const MatrixView& x, double* out, Team& team) const;

  /// Throws unless `x` has the columns of the fit.
  void check_width(const MatrixView& x) const;

 private:
  void check(const MatrixView& x) const;
  bool read_source(const MatrixView& x, Index source, Index begin, Index end, double* lines) const;
  void score_dense(const MatrixView& x, Index begin, Index end, double* out) const;
  void start_sparse(Index n_rows, double* out) const;
  void score_sparse(const MatrixView& x, Index begin, Index end, double* out) const;

  Fusion fusion_;
  Vector by_source_;    // The weights, as a padded line per source.
  Vector at_zero_;      // Each informative feature's terms when it is zero, likewise.
  Vector zero_scores_;  // The scores of a row of zeros.
};

}  // namespace lindep
