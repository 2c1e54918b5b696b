// The joint linear member of a narrow table, for a row that lacks some of its columns.
//
// Each missing coordinate is replaced by its regression on the present ones, over the centres. For
// a linear model that gives what a refit would. The part of the scores that the regression leaves
// unexplained is further noise, and raises the temperature as it would in discriminant analysis.
#pragma once

#include "base/arena.hpp"
#include "base/matrix.hpp"

namespace lindep {

struct Pool;

class PartialLinear {
 public:
  PartialLinear() = default;

  /// It serves no member if the pool has no linear one, or if that reads words or many numbers.
  explicit PartialLinear(const Pool& pool);

  [[nodiscard]] bool serves(Index member) const { return member == member_; }
  [[nodiscard]] Index scratch_size() const { return n_dims() * (n_dims() + 4); }

  void write_logits(const Pool& pool, const MatrixView& x, Index row, double* scratch,
                    double* line) const;

 private:
  static constexpr Index kMostDims = 96;

  [[nodiscard]] Index n_dims() const { return ssize(means_); }

  Index member_ = -1;
  Vector means_, covariance_;  // Of the coordinates, view after view.
  Vector slopes_;              // Classes by dimensions.
  Vector usual_scores_;        // At the means.
  double ridge_ = 0;           // The regression's, as a share of each variance.
};

}  // namespace lindep
