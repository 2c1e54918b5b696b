// Saved outputs at the training rows, as the LP reads them.
#pragma once

#include "lp/problem/scores.hpp"
#include "model/outputs/outputs.hpp"

namespace lindep {

class OutputScores final : public Scores {
 public:
  OutputScores(const Outputs& sources, const MatrixView& x, Indices rows)
      : sources_(sources), x_(x), rows_(std::move(rows)), every_sample_(up_to(ssize(rows_))) {
    shape_ = {ssize(rows_), sources.size(), sources.n_classes(), 0, {}};
  }

  [[nodiscard]] Positions lines(Index /*source*/) const override { return every_sample_; }

  void read(Index source, Positions numbers, double* out) const override {
    const bool all = numbers.size() == rows_.size();
    sources_.read_scores(x_, all ? Positions(rows_) : gather(rows_, numbers), source, out);
  }

 private:
  const Outputs& sources_;
  MatrixView x_;
  Indices rows_;
  Indices every_sample_;
};

}  // namespace lindep
