// The labels and weights of the training rows.
#pragma once

#include "base/support.hpp"

namespace lindep {

struct Samples {
  /// Checks the labels and the weights, which may be empty for all ones.
  Samples(Index n_rows, Positions all_labels, Index n_classes, Values all_weights);

  /// The constructor's first check.
  static void check_sizes(Index n_rows, Index n_labels, Index n_weights);

  [[nodiscard]] Index size() const { return ssize(rows); }

  /// The samples at these indices, which may be none.
  [[nodiscard]] Samples take(Positions indices) const;

  /// Those among some rows of X.
  [[nodiscard]] Samples in_rows(Positions some) const;

  /// Their positions, in the order of their turns.
  [[nodiscard]] Indices shuffled() const;

  /// About n of those whose turns come first, with at least two of each class. The classes keep
  /// their shares of the weight.
  [[nodiscard]] Samples thinned(Index n) const;

  [[nodiscard]] bool has_two_classes() const;

  /// Each class's total weight, and its share of all.
  [[nodiscard]] Vector class_totals() const;
  [[nodiscard]] Vector class_shares() const;

  /// In rows, of the classes that have any.
  [[nodiscard]] double median_class_size() const;

  Index n_classes;
  Indices rows;  ///< The rows of X that have a positive weight; the others are left out.
  Indices labels;
  Vector weights;  ///< Scaled so that the largest is 1.
  /// Distinct numbers from 0, by which every subsample is drawn. They ascend until a fit's profile
  /// has replaced them by some that do not depend on the order of the rows.
  Indices turns;
};

/// Of some positions among the labels, the first so many of each class.
Indices first_of_each_class(Indices positions, Positions labels, Index n_classes, Index per_class);

/// A fold, as rows of X.
struct Split {
  Indices train, test;
};

}  // namespace lindep
