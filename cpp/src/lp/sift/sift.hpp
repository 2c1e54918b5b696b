// The screen for a tensor with too many sources to quantise them all.
//
// Given the duals, each weight is at the bound that the sign of its reduced cost names, and the
// dual objective is a sum of one term per weight. A sample of m of the K sources, each standing for
// K / m, estimates that sum without bias. If a class has p slots with a dual, the sample's optimal
// duals are off by about sqrt(p / m), so they give the right sign to all but that share of the
// weights. Portnoy and Koenker preprocess quantile regression in this way ("The Gaussian hare and
// the Laplacian tortoise", 1997), and balance the two costs with m near K^(2/3).
//
// The weights that are in doubt, and the rows near the margin, are the candidates. The screen works
// on those, a pass over the tensor prices all the others, and that repeats with fewer candidates
// until refining is cheap. This is sifting (Bixby, Gregory, Lustig, Marsten and Shanno, "Very
// large-scale linear programming", 1992).
//
// Shapes: the sample takes n L m bytes, and the candidates a byte for each of a class's candidate
// weights at each of its candidate slots.
#pragma once

#include <cmath>

#include "lp/screen/screen.hpp"

namespace lindep {

/// The number of sources to sample, or zero if the screen should have the whole tensor.
Index sample_size(const Scores::Shape& shape, Index n_sources);

class Sifter {
 public:
  Sifter(const Problem& problem, Screen& screen, Team& team)
      : problem_(problem), screen_(screen), team_(team) {}

  /// The duals of a sample, and the weights' response to them. Their gradient is exact, and the
  /// duals' is out of date.
  [[nodiscard]] Point estimate(Report::Counts& counts);

  /// Screens the candidates at a point that has exact gradients, and leaves those out of date.
  /// Returns false, and does nothing, if it is time to refine.
  bool improve(Point& point, const DualityGap& gap, double tolerance, Report::Counts& counts);

 private:
  [[nodiscard]] Vector response(const Point& point, double free_share) const;

  const Problem& problem_;
  Screen& screen_;
  Team& team_;
  Index rounds_ = 0;
  double last_cost_ = HUGE_VAL;  // What refining would have cost before the last round.
};

}  // namespace lindep
