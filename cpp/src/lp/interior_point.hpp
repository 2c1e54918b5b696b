// A primal-dual interior-point method on a core, with Mehrotra's and Gondzio's correctors.
//
// At the optimum, every variable x has multipliers z >= 0 for its two limits with
//
//     pull - price + z_lower - z_upper = 0,   (x - lower) z_lower = (upper - x) z_upper = 0.
//
// The method follows the central path, on which those products are all mu instead of 0.
#pragma once

#include <optional>

#include "lp/normal_equations.hpp"

namespace lindep {

class InteriorPoint {
 public:
  /// A side with n variables has 2 n complementary pairs: the lower limits, then the upper ones.
  struct Pairs {
    BothSides<Vector> room;  ///< The distance to the limit.
    BothSides<Vector> z;
  };

  struct Step {
    Pairs pairs;
    BothSides<Vector> price;
    /// A side's values move with the other side's multipliers and prices: they are one LP's
    /// variables.
    BothSides<double> length{};
  };

  /// Starts next to the core's point, which is feasible, with `regret` saying how far to trust it.
  InteriorPoint(Core core, BothSides<Vector> prices, double regret, Team& team);

  [[nodiscard]] const Core& core() const { return core_; }
  [[nodiscard]] const BothSides<Vector>& prices() const { return prices_; }
  [[nodiscard]] double complementarity() const;

  /// The next step, or nothing if rounding has defeated the linear algebra.
  std::optional<Step> plan();
  void take(const Step& step);

  /// Continues on a larger core, in which the present variables have the given `places`.
  void grow(Core larger, const Selection& places);

 private:
  double choose_inside(Side side, double mu);
  Vector place(Side side, const std::vector<bool>& fresh, double mu, double inside);
  void enter(const BothSides<std::vector<bool>>& fresh, double mu);

  bool linearise();
  [[nodiscard]] Step direction(const BothSides<Vector>& target) const;
  [[nodiscard]] BothSides<Vector> products(const Pairs& change, BothSides<double> length) const;
  bool recentre(double centre, BothSides<Vector>& target, Step& step) const;
  [[nodiscard]] double n_pairs() const;

  Core core_;
  Team& team_;
  std::unique_ptr<NormalEquations> equations_;

  Pairs at_;
  BothSides<Vector> prices_;
  BothSides<double>
      inside_{};  // The furthest that entering moves a variable, as a share of its range.
  BothSides<Vector> imbalance_, lack_;  // The errors in the pulls' equations and in the group sums.
};

}  // namespace lindep
