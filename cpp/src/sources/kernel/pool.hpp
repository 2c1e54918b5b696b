// The default classifiers of views: kernel ridge members that share their embeddings and centres.
//
// A member's score for a row is the sum over the centres of kernel times coefficient. It reads one
// view, or is joint: its kernel is then a weighted mean over the views that the two rows have. Its
// probabilities are the softmax of those scores at its temperature, and NaN if the row lacks all
// that it reads. A class that it never saw keeps its prior.
#pragma once

#include <memory>

#include "sources/kernel/embedding.hpp"
#include "sources/kernel/geometry.hpp"

namespace lindep {

struct Pool {
  /// The positions of each view's two metrics: by relevance to the classes, and without labels.
  static constexpr Index kFocused = 0;
  static constexpr Index kBroad = 1;
  static constexpr Index kJoint = -1;

  struct View {
    Embedding embedding;
    std::shared_ptr<const Centres> centres;  ///< The same training rows in every view.
    double joint_weight = 0;                 ///< They sum to 1.
  };

  struct Member {
    Index view = kJoint;
    Index metric = kBroad;
    Shape shape = Shape::linear;
    Vector coefficients;                 ///< Classes by centres. It may use just the first of them.
    std::vector<std::uint8_t> has_seen;  ///< By class.
    double temperature = 1;
    double spread = 0;  ///< Of its held-out log probabilities.
  };

  Index n_inputs = 0;
  Vector priors;
  std::vector<View> views;
  std::vector<Member> members;

  [[nodiscard]] Index n_classes() const { return ssize(priors); }

  /// Writes (rows, members, classes).
  void probabilities(const MatrixView& x, double* out, Team& team) const;

  /// Writes what each view adds to each joint member's logits, as (rows, joint members, views,
  /// classes). It is NaN for an absent view.
  void joint_terms(const MatrixView& x, double* out, Team& team) const;

  /// In place, from a member's scores.
  void to_probabilities(const Member& member, double* line) const;

  /// Shares out each member's spread, times its factor, among the columns: by the views' joint
  /// weights, and then by squared relevance, which is how far a column moves the classes apart.
  [[nodiscard]] Vector column_importances(Values factors) const;

  /// The same pool for an input in which column k has moved to `places[k]`.
  [[nodiscard]] Pool with_columns(Positions places, Index n_columns) const;
};

/// How many rows to take at once against the centres, so that no step lasts long.
Index rows_per_block(Index n_centres, Index n_dense_dims);

}  // namespace lindep
