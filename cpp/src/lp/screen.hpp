// Stage 1: cheap first-order steps on the sketch, until little is left undecided.
//
// The screen works in rounds. Each picks the undecided rows and weights afresh, runs PDHG on those
// alone, and then brings the pulls of all the others up to date, so a wrong guess lasts one round.
#pragma once

#include "lp/metric.hpp"
#include "lp/pdhg.hpp"
#include "lp/undecided.hpp"
#include "lp/watch.hpp"

namespace lindep {

class Screen {
 public:
  Screen(const Problem& problem, Team& team);

  /// Improves `point` until a direct method would be quicker. It may be the optimum of the problem
  /// as it was last posed, or have no duals yet. Its pulls come in exact and go out approximate.
  void run(Point& point, double tolerance, Report::Counts& counts);

  /// The variables for the interior-point method to take over. A `refined` point has come from it.
  [[nodiscard]] Selection core(const Point& point, const Regret& regret, bool refined) const;

  /// Keeps an eye on every weight, and on the rows that are anywhere near those of `core`.
  [[nodiscard]] Watch watch(const Point& point, const Regret& regret, const Selection& core) const;

 private:
  [[nodiscard]] Restriction restrict_to(const Point& point, const Selection& selection) const;
  void start(Point& point);
  [[nodiscard]] Selection choose(const Point& point, const Regret& regret,
                                 const BothSides<Allowance>& allowances) const;
  [[nodiscard]] Selection select(const Point& point, const Regret& regret) const;
  double round(Point& point, const Regret& regret, Index max_steps, Report::Counts& counts);

  const Problem& problem_;
  Team& team_;
  std::unique_ptr<Sketch> sketch_;
  Saddle whole_;
  Metric metric_;
  StepSize steps_;
};

}  // namespace lindep
