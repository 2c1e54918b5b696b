// The training matrix, one feature at a time, in the lines of lp/problem/scores.hpp.
//
// All zeros of a feature have one posterior, or, when each row leaves its own kernel out, one per
// combination of class and weight. Those combinations are the groups of a sparse score tensor.
// Whether to use them is decided by the values, not the storage, so both give the same bits.
#pragma once

#include <cmath>

#include "base/samples.hpp"
#include "base/team.hpp"
#include "lp/problem/scores.hpp"

namespace lindep {

constexpr double kLargestValue = 1e300;  ///< Beyond it, ranges and nodes overflow.

inline void refuse_large_value(double value, Index row, Index column) {
  require(false, "X contains ", std::isinf(value) ? "infinity" : "a value beyond 1e300 in size",
          " in row ", row, ", column ", column);
}

class Columns {
 public:
  Columns(const MatrixView& x, const Samples& samples, Team& team);

  [[nodiscard]] const MatrixView& matrix() const { return x_; }
  [[nodiscard]] bool sparse() const { return sparse_; }  ///< Whether few values are non-zero.
  [[nodiscard]] const Scores::Shape& shape() const { return shape_; }
  [[nodiscard]] const Indices& labels() const { return labels_; }   ///< By line.
  [[nodiscard]] const Vector& weights() const { return weights_; }  ///< By line.
  [[nodiscard]] Positions rows() const { return rows_; }
  [[nodiscard]] Positions lines(Index feature) const;

  /// Whether the feature is known to hold only zeros.
  [[nodiscard]] bool empty(Index feature) const { return lines(feature).empty(); }

  /// For each of the feature's lines, its value and the number of samples that it stands for.
  void read(Index feature, Vector& values, Vector& counts) const;

  /// Throws, and names the feature's first value beyond kLargestValue.
  void refuse_large_value(Index feature) const;

 private:
  void group(const Samples& samples);
  void compress(const Indices& sample_of_row, const std::vector<Index>& counts, Team& team);

  MatrixView x_;
  bool sparse_ = false;
  Indices rows_;
  Scores::Shape shape_;
  Indices labels_;
  Vector weights_;
  Vector group_sizes_;
  Indices every_sample_;
  // By feature, the non-zeros and then any groups. Unused for dense values in dense storage.
  std::vector<Index> starts_;
  Indices lines_;
  Vector values_;
};

}  // namespace lindep
