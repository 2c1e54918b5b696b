// Classifiers' probabilities, held by the caller, as a score tensor.
#pragma once

#include "base/scores.hpp"
#include "lindep/options.hpp"

namespace lindep {

/// Throws unless `x` is dense and has `n_classes` columns for each source.
void validate_tensor(const MatrixView& x, Index n_classes);

/// Writes one source's centred scores for some rows of `x`, as padded lines. A line is zero if any
/// of its probabilities is missing.
void read_tensor(const MatrixView& x, Positions rows, Index source, Index n_classes, Link link,
                 double* out);

class TensorScores final : public Scores {
 public:
  TensorScores(const MatrixView& x, Indices rows, Index n_classes, Link link);

  [[nodiscard]] Positions lines(Index /*source*/) const override { return every_sample_; }
  void read(Index source, Positions numbers, double* out) const override {
    const bool all = numbers.size() == rows_.size();
    read_tensor(x_, all ? Positions(rows_) : gather(rows_, numbers), source, shape_.n_classes,
                link_, out);
  }

 private:
  MatrixView x_;
  Indices rows_;
  Link link_;
  Indices every_sample_;
};

}  // namespace lindep
