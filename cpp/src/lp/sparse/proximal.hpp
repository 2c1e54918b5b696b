// The proximal point method on a working LP, with each step solved by coordinate descent on its
// dual (Yen et al., "Sparse linear programming via primal and dual augmented coordinate descent",
// 2015).
//
// A step maximises the LP's objective less a quadratic penalty on moving from the last weights w0
// and margin rho0. Given the duals u and the sums' multipliers, its best point is
//
//     w = clamp(w0 + rates (B' u - multiplier)),    rho = rho0 + rho_rate (nu n - sum of u)
//
// So a change in one dual costs as much as that row has entries, and a row whose dual stays at a
// bound costs nothing. Higher rates need fewer steps, but make each harder to solve.
#pragma once

#include "lp/sparse/working_lp.hpp"
#include "lp/tuning.hpp"

namespace lindep {

class ProximalMethod {
 public:
  ProximalMethod(WorkingLp& lp, double rho) : lp_(lp), rho_(rho) {}

  /// Call it after anything else has changed the LP.
  void restart();

  /// Moves the LP's weights, which stay feasible, and its duals and multipliers.
  WorkingLp::Bounds step(int n_sweeps, Team& team);

  [[nodiscard]] Index bytes_read() const { return 12 * entries_read_; }

 private:
  struct Weight {
    double unclamped, rate;
  };
  struct Slope {
    double value = 0;
    double curvature = 0;  // From the weights that are off their bounds.
  };

  void sweep(Indices& rows, double& settled);
  double update(Index row);
  Slope read(Index slot);
  double move(Index slot, double change);
  void meet_sum(Index label);

  WorkingLp& lp_;
  double rho_;
  double speed_ = kTuning.proximal.first_speed;  // A factor on all the rates.
  double rho_rate_ = 0;
  std::vector<std::vector<Weight>> weights_;  // By class.
  Vector most_curvature_;                     // By slot, at a speed of 1.
  std::uint64_t random_ = 1;
  Index entries_read_ = 0;
};

}  // namespace lindep
