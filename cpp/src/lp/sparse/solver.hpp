// The solver for sparse scores. Its time and memory follow the non-zeros.
//
// Few rows decide the optimum, so it generates them. A pass over the scores finds the smallest
// margins, and gives the objective of the whole LP. The working LP takes in those rows, the
// proximal method moves its weights, and its duals bound the whole LP from below. The
// interior-point method and HiGHS then add any further digits.
#pragma once

#include "lp/solver.hpp"
#include "lp/sparse/scores.hpp"

namespace lindep {

struct SparseSolution {
  Vector weights;   ///< The stored ones.
  Vector unstored;  ///< By class, the value of all its others.
  double margin = 0;
  Report report;
};

/// The gap that is enough without a tolerance, where the last digits would cost more than the rest.
constexpr double kRoughTolerance = 1e-3;

/// Some sample must have a cost. Out of time, it has the best weights so far.
SparseSolution solve_sparse(const SparseScores& scores, Positions labels, Values costs,
                            Setting setting, std::optional<double> tolerance, const Route& route,
                            Team& team);

}  // namespace lindep
