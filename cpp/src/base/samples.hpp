// The labels and weights of the training rows.
#pragma once

#include "base/support.hpp"

namespace lindep {

/// Prediction keeps one row of posteriors on the stack.
constexpr Index kMaxClasses = 4096;

struct Samples {
  /// Checks the labels and the weights, which may be empty for all ones.
  Samples(Index n_rows, Positions all_labels, Index n_classes, Values all_weights);

  /// The constructor's first check.
  static void check_sizes(Index n_rows, Index n_labels, Index n_weights);

  [[nodiscard]] Index size() const { return ssize(rows); }

  Index n_classes;
  Indices rows;  ///< The rows of X that have a positive weight; the others are left out.
  Indices labels;
  Vector weights;  ///< Scaled so that the largest is 1.
};

}  // namespace lindep
