// Factors the normal equations on the rows where those are many for each sample, as with many
// classes. A row reads one slot of its own class and one of its rival, so the matrix is
//
//     M = 1 / theta + sum over classes of (a Gram matrix of that class's slots) + penalty 1 1'.
//
// Each Gram matrix is factored as far as the slots of the class's own samples. What is left of it
// joins only the rows that have that class as their rival. So M = B + U U', where B has a small
// block for each class, and U a column for each sample and one for the penalty.
//
// Woodbury's identity then needs a dense matrix of only U's width. But near the optimum B is all
// but singular. So a row whose pivot is tiny beside its line of U is deferred, and those rows are
// solved through their Schur complement (Andersen, "A modified Schur-complement method for handling
// dense columns in interior-point methods for linear programming", 1996).
#pragma once

#include "linalg/dense.hpp"
#include "lp/problem/saddle.hpp"

namespace lindep {

class RowFactor {
 public:
  explicit RowFactor(const Saddle& saddle);

  /// `grams` has each class's upper triangle. False if M is not definite with this ridge.
  [[nodiscard]] bool factor(std::span<const Buffer<double>> grams, Values theta, double penalty,
                            double ridge, Team& team);
  void solve(double* rhs) const;

 private:
  struct ClassPart {
    Indices slots;               ///< Those of its own samples, and then those of `rival_rows`.
    std::vector<Incidence> own;  ///< The rows of its own samples, with positions among `slots`.
    Indices rival_rows;
    Index first_column = 0;    ///< Of U.
    Vector matrix;             ///< On the slots. A pivot's line becomes its column of the factor.
    Indices pivots, deferred;  ///< Positions among the rival rows.

    [[nodiscard]] Index n_own() const { return ssize(slots) - ssize(rival_rows); }
    [[nodiscard]] const double* rival_line(Index i) const {
      return &matrix[(n_own() + i) * ssize(slots) + n_own()];
    }
  };

  [[nodiscard]] double* line_of(Index row) const { return &low_rank_[row * width_]; }
  bool factor_own(ClassPart& part, const double* gram, Values theta, double ridge);
  void factor_rivals(ClassPart& part);
  bool factor_deferred(double ridge, Team& team);

  std::vector<ClassPart> parts_;
  Index n_rows_;
  Index width_ = 1;
  Buffer<double> low_rank_;  // U, through B's factor. The deferred rows' lines are moved out.
  Cholesky capacitance_;     // I + U' U.
  Indices deferred_rows_;
  Vector deferred_lines_;
  Cholesky schur_;
};

}  // namespace lindep
