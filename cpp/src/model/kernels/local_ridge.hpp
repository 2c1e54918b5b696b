// A member, fitted anew for one row on the columns that the row has.
//
// Kernel ridge regression on a row's nearest centres gives nearly what it would on all of them, in
// a time that does not depend on their number. Leaving out each of the nearer ones in turn shows
// how sure its scores may be.
#pragma once

#include "model/kernels/pool.hpp"

namespace lindep {

class LocalRidge {
 public:
  LocalRidge(const Pool& pool, Arena& arena);

  /// For a member of one view of numbers. The line is NaN if the row has nothing that it weights.
  void write_logits(const Pool::Member& member, const MatrixView& x, Index row, double* line);

 private:
  static constexpr Index kNeighbours = 96;

  /// Returns the scale of the distances, or zero if there is none.
  double find_neighbours(const Centres& centres, const Vector& weights);
  void write_scores(const double* by_neighbour, double* line) const;
  double sharpness(double temperature, double* line);

  const Pool& pool_;
  Index n_ = 0;  // The neighbours.
  double* point_;
  float* coordinates_;  // By centre, as is the next.
  double* distances_;
  std::int32_t* nearest_;
  double *system_, *solved_;
};

}  // namespace lindep
