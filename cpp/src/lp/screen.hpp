// Stage 1: cheap first-order steps on the sketch, until little is left undecided.
//
// The screen works in rounds. Each picks the undecided rows and weights afresh, runs PDHG on those
// alone, and then brings the pulls of all the others up to date, so a wrong guess lasts one round.
#pragma once

#include "lp/metric.hpp"
#include "lp/pdhg.hpp"
#include "lp/problem.hpp"
#include "lp/undecided.hpp"
#include "lp/watch.hpp"

namespace lindep {

class Screen {
 public:
  Screen(const Sources& sources, Team& team);

  /// The whole sketch. A problem must have these attached before it comes here.
  [[nodiscard]] const Saddle::Blocks& blocks() const { return blocks_; }

  /// Improves `point` until a direct method would be quicker. It may come from another setting, or
  /// have no duals yet. Its pulls go out approximate.
  void run(const Problem& problem, Point& point, double tolerance, Report::Counts& counts);

  /// The variables for the interior-point method to take over. A `refined` point has come from it.
  [[nodiscard]] Selection core(const Saddle& whole, const Point& point, const Regret& regret,
                               bool refined) const;

  /// Keeps an eye on every weight, and on the rows that are anywhere near those of `core`.
  [[nodiscard]] Watch watch(const Saddle& whole, const Point& point, const Regret& regret,
                            const Selection& core) const;

 private:
  void start(const Problem& problem, Point& point);
  [[nodiscard]] Selection choose(const Saddle& whole, const Point& point, const Regret& regret,
                                 const BothSides<Allowance>& allowances) const;
  [[nodiscard]] Restriction restrict_to(const Saddle& whole, const Point& point,
                                        const Selection& selection) const;
  double round(const Saddle& whole, Point& point, const Regret& regret, double allowed_cost,
               Report::Counts& counts);

  Team& team_;
  std::unique_ptr<Sketch> sketch_;
  Saddle::Blocks blocks_;
  Metric metric_;
  StepSize steps_;
};

}  // namespace lindep
