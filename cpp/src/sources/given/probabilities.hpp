// Classifiers' probabilities, which the caller holds, as LCDM's sources (equation 8).
//
// Shapes: a row of input has L probabilities for each of the K sources in turn.
#pragma once

#include "lindep/options.hpp"
#include "sources/scores.hpp"
#include "sources/sources.hpp"

namespace lindep {

/// Throws unless `x` is dense and has `n_classes` columns for each source.
void check_tensor(const MatrixView& x, Index n_classes);

class GivenProbabilities final : public Sources {
 public:
  /// Each source's probabilities are first divided by its line of `priors`, if there are any, and
  /// scaled to sum to 1 again.
  GivenProbabilities(Index n_sources, Index n_classes, Link link, Vector priors = {})
      : n_sources_(n_sources), n_classes_(n_classes), link_(link), priors_(std::move(priors)) {}

  [[nodiscard]] Kind kind() const override { return Kind::probabilities; }
  [[nodiscard]] Index size() const override { return n_sources_; }
  [[nodiscard]] Index n_inputs() const override { return n_sources_ * n_classes_; }
  [[nodiscard]] Index n_classes() const { return n_classes_; }
  [[nodiscard]] const Vector& priors() const { return priors_; }
  void check(const MatrixView& x) const override;
  void write_scores(const MatrixView& x, double* out, Team& team) const override;
  [[nodiscard]] std::unique_ptr<WeightedSum> weighted(Vector weights) const override;

  /// Writes one source's centred scores for some rows, as padded lines. A line is zero if any of
  /// its probabilities is missing.
  void read(const MatrixView& x, Positions rows, Index source, double* out) const;

 private:
  Index n_sources_, n_classes_;
  Link link_;
  Vector priors_;
};

/// Their scores at the training rows.
class GivenScores final : public Scores {
 public:
  GivenScores(const GivenProbabilities& sources, const MatrixView& x, Indices rows);

  [[nodiscard]] Positions lines(Index /*source*/) const override { return every_sample_; }
  void read(Index source, Positions numbers, double* out) const override {
    const bool all = numbers.size() == rows_.size();
    sources_.read(x_, all ? Positions(rows_) : gather(rows_, numbers), source, out);
  }

 private:
  const GivenProbabilities& sources_;
  MatrixView x_;
  Indices rows_;
  Indices every_sample_;
};

}  // namespace lindep
