// The linear system of an interior-point step. On each side, with theta > 0 the variables'
// mobility,
//
//     dx / theta - d(pull) + d(price of its group) = push,     sum of dx over each group = lack.
//
// Either side can be eliminated, since its matrix is diagonal but for the group sums. That leaves
// 1 / theta + B P B' on the rows, or 1 / theta + B' P B on the weights, where P is the other side's
// theta with its group means projected out. The cheaper of the two is factored, so the dense matrix
// is never larger than the smaller side.
#pragma once

#include "lp/core.hpp"
#include "numeric/dense.hpp"

namespace lindep {

class NormalEquations {
 public:
  struct Solution {
    BothSides<Vector> value, price;  ///< The changes in each.
  };

  NormalEquations(const Core& core, Team& team);

  /// The floating-point operations of one step, if no column of a block is worth more than
  /// `column_height` dense entries.
  static double operations(const Saddle& saddle, double column_height);

  /// False if the matrix is beyond repair.
  [[nodiscard]] bool factor(const BothSides<Vector>& theta);

  [[nodiscard]] Solution solve(const BothSides<Vector>& push, const BothSides<Vector>& lack) const;

 private:
  struct ClassPair {
    Index first, second;
    std::vector<std::array<std::int32_t, 3>> rows;  // A row, and its slots in the two classes.
  };

  void assemble_on_rows();
  void assemble_on_weights();
  void pin_group_sums();
  [[nodiscard]] bool factor_groups();
  [[nodiscard]] Vector respond(Vector push, const Vector& lack, Vector& prices) const;

  const Core& core_;
  const Saddle& saddle_;
  Team& team_;
  Side kept_;
  std::vector<std::vector<Incidence>> incidences_;        // By class.
  std::vector<Buffer<double>> grams_;                     // For the rows' side.
  std::vector<ClassPair> pairs_;                          // For the weights' side,
  std::vector<std::shared_ptr<const DenseBlock>> dense_;  // as are these.
  std::vector<Vector> scratch_;                           // By thread.

  BothSides<Vector> theta_;
  double ridge_ = 1e-15;
  Cholesky matrix_;
  Vector pins_;
  std::vector<Vector> group_responses_;
  Cholesky group_matrix_;
};

}  // namespace lindep
