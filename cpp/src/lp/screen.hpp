// Stage 1: cheap first-order steps on the sketch, until little is left undecided.
//
// The screen works in rounds. Each picks the undecided rows and weights afresh, runs PDHG on those
// alone, and then brings the pulls of all the others up to date, so a wrong guess lasts one round.
#pragma once

#include "lp/pdhg.hpp"
#include "lp/problem.hpp"
#include "lp/sketch.hpp"

namespace lindep {

class Screen {
 public:
  Screen(const Problem& problem, Team& team);

  /// Gives the duals of `point` a feasible start for the problem as it is now posed.
  void start(Point& point);

  /// Improves `point` until a direct method would be quicker. Its pulls end up exact.
  void run(Point& point, double tolerance, Report::Counts& counts);

  /// The whole game, on the sketch.
  [[nodiscard]] const Saddle& saddle() const { return whole_; }

  /// The variables for the interior-point method to take over. A `refined` point has just come from
  /// it.
  [[nodiscard]] Selection core(const Point& point, const Regret& regret, bool refined) const;

 private:
  [[nodiscard]] Vector masses(const Point& point) const;
  [[nodiscard]] Selection select(const Point& point, const Regret& regret) const;
  void fill(Restriction& restriction) const;
  [[nodiscard]] BothSides<Vector> metric(const Saddle& part, const Selection& selection) const;
  void rebalance(const Saddle& part, const BothSides<Vector>& metric, const Point& from,
                 const Point& to);

  const Problem& problem_;
  Team& team_;
  std::unique_ptr<Sketch> sketch_;
  Saddle whole_;
  BothSides<Vector> metric_;
  Vector balances_, sensitivity_;
  StepSize steps_;
};

}  // namespace lindep
