// The distinct sources of a score tensor, and the passes over them in double precision.
//
// This is the solver's one step of presolve. Identical sources are duplicate columns of the LP, and
// would leave thousands of ties to break. Each set of c copies becomes one source, whose weight
// stands for their sum and so has c times the bounds.
#pragma once

#include "base/team.hpp"
#include "lp/problem/scores.hpp"

namespace lindep {

class MergedSources {
 public:
  MergedSources(const Scores& scores, bool merge, Team& team);

  [[nodiscard]] const Scores::Shape& shape() const { return scores_.shape(); }
  [[nodiscard]] Index size() const { return ssize(firsts_); }
  [[nodiscard]] Index n_lines() const { return n_lines_; }  ///< Of all distinct sources together.
  [[nodiscard]] const Vector& copies() const { return copies_; }
  /// For each source of the tensor, its number here.
  [[nodiscard]] const Indices& distinct_of() const { return distinct_of_; }
  [[nodiscard]] double largest() const { return largest_; }  ///< Of all |p|.

  /// The standard deviation over the samples of each weight's scores, classes by sources.
  [[nodiscard]] const Vector& spreads() const { return spreads_; }

  /// Whether there are two classes and p[.., 0] = -p[.., 1], so that only w[0] + w[1] matters.
  [[nodiscard]] bool mirrored() const { return mirrored_; }

  /// The sum rule's scores, classes by samples.
  [[nodiscard]] const Vector& plain_scores() const { return plain_scores_; }

  [[nodiscard]] Positions lines(Index source) const { return scores_.lines(firsts_[source]); }
  void read_columns(Index source, std::span<const Scores::Column> columns, Vector& scratch) const {
    scores_.read_columns(firsts_[source], columns, scratch);
  }
  void read(Index source, double* out) const { scores_.read(firsts_[source], out); }

  /// Either may be empty, and then its product is left out.
  struct Factors {
    Vector weights;       ///< Classes by sources.
    Vector coefficients;  ///< Of the scores, classes by samples.
  };
  struct Products {
    Vector scores;           ///< Of the weights, classes by samples.
    Vector weight_gradient;  ///< Of each weight, under the coefficients.
  };

  /// Multiplies the tensor by all of the factors, in one pass.
  [[nodiscard]] std::vector<Products> evaluate(std::vector<Factors> factors, Team& team) const;

 private:
  void merge_copies(const std::vector<std::uint64_t>& fingerprints, Team& team);

  const Scores& scores_;
  Indices firsts_, distinct_of_;
  Vector copies_, spreads_;
  Index n_lines_ = 0;
  double largest_ = 0;
  bool mirrored_ = false;
  Vector plain_scores_;
};

}  // namespace lindep
