// The distinct sources of a score tensor, and the exact passes over them.
//
// Identical sources would leave the solver thousands of ties to break, so each set of them becomes
// one source whose weight has a proportionally wider box.
#pragma once

#include "base/scores.hpp"
#include "base/team.hpp"

namespace lindep {

class Sources {
 public:
  Sources(const Scores& scores, bool merge, Team& team);

  [[nodiscard]] const Scores::Shape& shape() const { return scores_.shape(); }
  [[nodiscard]] Index size() const { return ssize(firsts_); }
  [[nodiscard]] Index n_lines() const { return n_lines_; }  ///< Of all distinct sources together.
  [[nodiscard]] const Vector& copies() const { return copies_; }
  [[nodiscard]] const Indices& distinct_of() const {
    return distinct_of_;
  }  ///< By original source.
  [[nodiscard]] double largest() const { return largest_; }  ///< Of all |p|.

  /// Whether there are two classes and p[.., 0] = -p[.., 1], so that only w[0] + w[1] matters.
  [[nodiscard]] bool mirrored() const { return mirrored_; }

  /// The sum rule's scores, classes by samples.
  [[nodiscard]] const Vector& plain_scores() const { return plain_scores_; }

  [[nodiscard]] Positions lines(Index source) const { return scores_.lines(firsts_[source]); }
  void read(Index source, Positions numbers, double* out) const {
    scores_.read(firsts_[source], numbers, out);
  }
  void read(Index source, double* out) const { scores_.read(firsts_[source], out); }

  struct Factors {
    Values weights;       ///< Classes by sources.
    Vector coefficients;  ///< Of the scores, classes by samples.
  };
  struct Products {
    Vector scores;  ///< Of the weights, classes by samples.
    Vector gains;   ///< Of each weight, under the coefficients.
  };

  /// Multiplies the tensor by all of the factors, in one pass.
  [[nodiscard]] std::vector<Products> evaluate(std::vector<Factors> factors, Team& team) const;

 private:
  void merge_copies(const std::vector<std::uint64_t>& fingerprints, Team& team);

  const Scores& scores_;
  Indices firsts_, distinct_of_;
  Vector copies_;
  Index n_lines_ = 0;
  double largest_ = 0;
  bool mirrored_ = false;
  Vector plain_scores_;
};

}  // namespace lindep
