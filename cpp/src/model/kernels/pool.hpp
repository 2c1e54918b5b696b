// The default classifiers of views: kernel ridge members that share their embeddings and centres.
//
// A member's score for a row is the sum over the centres of kernel times coefficient. It reads one
// embedded view, or is joint: its kernel is then a weighted mean over the views that the two rows
// have. Its probabilities are the softmax of those scores at its temperature, and NaN if the row
// lacks all that it reads. A class that it never saw keeps its prior.
//
// The coefficients do not suit a row that lacks far more of its cells than the training rows did. A
// member of one table is then fitted anew around that row, the linear member of a narrow table
// estimates what is missing, and any other abstains.
#pragma once

#include "model/kernels/geometry.hpp"
#include "model/kernels/partial_linear.hpp"
#include "model/members/members.hpp"
#include "numeric/fixed_lines.hpp"

namespace lindep {

struct Pool final : Members {
  /// The positions of a view's two metrics: by relevance to the classes, and without labels. A view
  /// may have only the first.
  static constexpr Index kFocused = 0;
  static constexpr Index kBroad = 1;
  static constexpr Index kJoint = -1;

  struct View {
    Index number;  ///< Its position among the layout's views, or kAllViews.
    ColumnSet columns;
    std::shared_ptr<const Embedding> embedding;
    std::shared_ptr<const Centres> centres{};  ///< The first training rows, in one order for all.
    double joint_weight = 0;                   ///< They sum to 1.

    /// The share of the focused weights that a row may lack before the kernels are of no use.
    double tolerated = 1;
    /// Of the held-out rows' distances from their nearest centres. Zero if they are unknown.
    double usual_distance = 0, distance_deviation = 0;
    Vector slot_shares{};  ///< Of those weights, by `prepare`. Words have none.

    [[nodiscard]] const NumberEmbedding& numbers() const {
      return dynamic_cast<const NumberEmbedding&>(*embedding);
    }

    /// That share for a row. `cells` has room for one of each column.
    [[nodiscard]] double lacking(const MatrixView& x, Index row, double* cells) const;
  };

  struct Member {
    Index view = kJoint;
    Index metric = kBroad;
    Shape shape = Shape::linear;
    Vector coefficients{};  ///< Classes by centres. It may use just the first of them.
    std::vector<std::uint8_t> has_seen{};  ///< By class.
    double temperature = 1;
    double spread = 0;  ///< Only in version 2, whose importances need it.

    [[nodiscard]] Index n_centres() const { return ssize(coefficients) / ssize(has_seen); }
  };

  Index n_inputs = 0;
  bool is_single = false;  ///< Whether it computes in single precision, as large pools do.
  Vector priors;
  std::vector<View> views;
  std::vector<Member> members;
  double joint_tolerated = 1;  ///< As for a view, by the joint weights.
  Indices labels;              ///< Of the centres. A pool that tolerates every row needs none.

  /// Lays the coefficients out for prediction, once they are final.
  void prepare();

  [[nodiscard]] Index n_classes() const { return ssize(priors); }

  [[nodiscard]] Index size() const override { return ssize(members); }
  [[nodiscard]] std::vector<Description> describe() const override;
  [[nodiscard]] bool reads(Index n_columns) const override { return n_columns == n_inputs; }
  void check(const Input& input, Positions columns) const override { validate(input.x, columns); }
  [[nodiscard]] Index block_rows() const override;
  [[nodiscard]] double row_operations() const override;
  void probabilities(const Input& block, double* out, Arena& arena) const override;

  /// Over the views, the mean of each one's by its joint weight.
  void distances(const Input& block, double* out, Arena& arena) const override;

  /// The kernel by which a view's nearest centre is found, and how many centres it has.
  [[nodiscard]] std::pair<Member, Index> nearness(Index view) const;
  static double distance_of(const Member& nearness, double kernel);

  /// The share of the joint weights that a row lacks, given each view's.
  [[nodiscard]] double joint_lacking(const double* by_view) const;

  /// A joint member's logits are a sum over the views. What remains of its terms, such as its
  /// offsets, goes to the views by their weights.
  void sum_by_view(const Input& block, const Terms& part, Arena& arena) const override;

  /// Each column gets its effect. What those leave of the terms goes by the effects' sizes.
  void sum_by_column(const Input& block, const Terms& part, Arena& arena) const override;

  /// Calls `add(row, column, effect)` for each member, with how far a cell moves the score of the
  /// class `labels[row]` away from what a typical value would give. If the rows are the first
  /// centres, each leaves itself out.
  void add_effects(const MatrixView& x, Values factors, Positions labels, bool are_centres,
                   Callback<Index, Index, double> add, Arena& arena) const;

  [[nodiscard]] std::string_view tag() const override { return "kernels"; }
  void write(format::Writer& out) const override;
  static std::shared_ptr<const Pool> read(format::Reader& in, format::Size size);

  /// Each member's coefficients, in the pool's precision.
  std::tuple<std::vector<FixedLines<float>>, std::vector<FixedLines<double>>> prepared;
  PartialLinear partial_linear;
};

}  // namespace lindep
