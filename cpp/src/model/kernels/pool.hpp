// The default classifiers of views: kernel ridge members that share their embeddings and centres.
//
// A member's score for a row is the sum over the centres of kernel times coefficient. It reads one
// view, or is joint: its kernel is then a weighted mean over the views that the two rows have. Its
// probabilities are the softmax of those scores at its temperature, and NaN if the row lacks all
// that it reads. A class that it never saw keeps its prior.
#pragma once

#include <memory>

#include "model/kernels/embedding.hpp"
#include "model/kernels/geometry.hpp"
#include "model/members/members.hpp"

namespace lindep {

struct Pool final : Members {
  /// The positions of each view's two metrics: by relevance to the classes, and without labels.
  static constexpr Index kFocused = 0;
  static constexpr Index kBroad = 1;
  static constexpr Index kJoint = -1;

  struct View {
    Embedding embedding;
    std::shared_ptr<const Centres> centres;  ///< The same training rows in every view.
    double joint_weight = 0;                 ///< They sum to 1.
    Index number = 0;                        ///< Its place among the layout's views.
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

  [[nodiscard]] std::vector<Description> describe() const override;
  [[nodiscard]] bool reads(Index n_columns) const override { return n_columns == n_inputs; }
  void check(const Input& input, Positions columns) const override { validate(input.x, columns); }
  [[nodiscard]] Index block_rows() const override;
  [[nodiscard]] double row_operations() const override;
  void probabilities(const Input& block, double* out) const override;

  /// A joint member's logits are a sum over the views. What remains of its terms, such as its
  /// offsets, goes to the views by their weights.
  void sum_by_view(const Input& block, const ViewTerms& part) const override;

  [[nodiscard]] std::string_view tag() const override { return "kernels"; }
  void write(format::Writer& out) const override;
  static std::shared_ptr<const Pool> read(format::Reader& in, format::Size size);
};

/// How many rows to take at once against the centres, so that no step lasts long.
Index rows_per_block(Index n_centres, Index n_dense_dims);

}  // namespace lindep
