// The linear system of an interior-point step (Wright, "Primal-Dual Interior-Point Methods", 1997).
// On each side, with theta > 0 the inverse of the barrier's Hessian,
//
//     dx / theta - d(gradient) + d(its group's multiplier) = rhs,
//     each group's sum of dx = residual.
//
// Either side can be eliminated, since its matrix is diagonal but for the group sums. That leaves
// 1 / theta + B P B' on the rows, or 1 / theta + B' P B on the weights, where P is the other side's
// theta with its group means projected out. The cheaper of the two is factored by Cholesky's
// method, so the dense matrix is never larger than the smaller side.
#pragma once

#include <optional>

#include "linalg/dense.hpp"
#include "lp/problem/subproblem.hpp"
#include "lp/refine/row_factor.hpp"
#include "lp/tuning.hpp"

namespace lindep {

class NormalEquations {
 public:
  struct Solution {
    BothSides<Vector> value, multiplier;  ///< The changes in each.
  };

  NormalEquations(const Subproblem& subproblem, Team& team);

  /// False if the matrix cannot be factored, even with a ridge.
  [[nodiscard]] bool factor(const BothSides<Vector>& theta);

  [[nodiscard]] Solution solve(const BothSides<Vector>& rhs,
                               const BothSides<Vector>& residual) const;

 private:
  struct ClassPair {
    Index first, second;
    std::vector<std::array<std::int32_t, 3>> rows;  // A row, and its slots in the two classes.
  };

  void compute_grams();
  void assemble_on_rows();
  void assemble_on_weights();
  void choose_penalties(const Vector& diagonal);
  void augment();
  [[nodiscard]] bool factor_matrix();
  void solve_matrix(Vector& rhs) const;
  [[nodiscard]] bool factor_groups();
  [[nodiscard]] Vector eliminate(Vector rhs, const Vector& residual, Vector& multipliers) const;

  const Subproblem& subproblem_;
  const Saddle& saddle_;
  Team& team_;
  Side kept_;
  std::vector<std::vector<Incidence>> incidences_;        // By class.
  std::vector<Buffer<double>> grams_;                     // For the rows' side.
  std::vector<ClassPair> pairs_;                          // For the weights' side,
  std::vector<std::shared_ptr<const DenseBlock>> dense_;  // as are these.
  std::vector<Vector> scratch_;                           // By thread.

  BothSides<Vector> theta_;
  double ridge_ = kTuning.interior_point.first_ridge;
  std::optional<RowFactor> row_factor_;  // If there is one, `matrix_` is empty.
  Cholesky matrix_;
  Vector penalties_;
  std::vector<Vector> group_responses_;
  Cholesky group_matrix_;
};

}  // namespace lindep
