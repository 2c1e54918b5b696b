// An infeasible primal-dual interior-point method on a subproblem.
//
// At the optimum, every variable x of either side has multipliers z >= 0 for its two bounds with
//
//     gradient - multiplier + z_lower - z_upper = 0,
//     (x - lower) z_lower = (upper - x) z_upper = 0.
//
// The method follows a weighted central path, on which each of those products is its own multiple
// of mu. Its steps are Mehrotra's predictor-corrector ("On the implementation of a primal-dual
// interior point method", 1992), with Gondzio's further correctors ("Multiple centrality
// corrections in a primal-dual method for linear programming", 1996).
//
// It is warm-started from the screen's point, and variables can join between steps. The multiples
// are chosen so that a weight with no reduced cost stays where the screen left it. The plain
// central path would take it to the middle of its range, and so take fixed rows past the margin.
#pragma once

#include <optional>

#include "lp/refine/normal_equations.hpp"

namespace lindep {

class InteriorPoint {
 public:
  /// A side with n variables has 2 n complementary pairs: the lower bounds, then the upper ones.
  struct Pairs {
    BothSides<Vector> slack;  ///< The distance to the bound.
    BothSides<Vector> z;
  };

  struct Step {
    Pairs pairs;
    BothSides<Vector> multiplier;
    /// A side's values move with all of the other side's multipliers: they are one LP's variables.
    BothSides<double> length{};
  };

  /// Starts next to the subproblem's point, which is feasible, and has this duality `gap`.
  InteriorPoint(Subproblem subproblem, BothSides<Vector> multipliers, double gap, Team& team);

  [[nodiscard]] const Subproblem& subproblem() const { return subproblem_; }
  [[nodiscard]] const BothSides<Vector>& multipliers() const { return multipliers_; }
  [[nodiscard]] double complementarity() const;

  /// The next step, or nothing if rounding errors leave none.
  std::optional<Step> next_step();
  void take(const Step& step);

  /// Continues on a larger subproblem, in which the present variables have the given `positions`.
  void grow(Subproblem larger, const Selection& positions);

 private:
  double choose_depth(Side side, double mu);
  Vector position(Side side, const std::vector<bool>& fresh, double mu, double depth);
  void enter(const BothSides<std::vector<bool>>& fresh, double mu);

  bool linearise();
  [[nodiscard]] Step direction(const BothSides<Vector>& target) const;
  [[nodiscard]] BothSides<Vector> products(const Pairs& change, BothSides<double> length) const;
  bool correct_centrality(double centre, BothSides<Vector>& target, Step& step) const;
  [[nodiscard]] double n_pairs() const;  // Each counted with its multiple of mu.

  Subproblem subproblem_;
  Team& team_;
  std::unique_ptr<NormalEquations> equations_;

  Pairs at_;
  BothSides<Vector> path_;  // By pair, its product on the path that is followed, in units of mu.
  BothSides<Vector> multipliers_;
  BothSides<double> entry_depth_{};    // How far from its bound a variable may start, as a share.
  BothSides<Vector> dual_residual_;    // By variable, of the first equation above.
  BothSides<Vector> primal_residual_;  // By group, of its sum.
};

}  // namespace lindep
