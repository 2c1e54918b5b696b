// The first stage: cheap first-order steps on the quantised scores, to find a small working set.
//
// The screen is restarted PDHG with shrinking. Each round chooses a working set afresh, runs PDHG
// on it until the next restart, and then updates the gradients of all the other variables, so a
// wrong choice lasts one round. It ends when a model of the costs says that refining would be
// quicker.
#pragma once

#include "lp/problem/problem.hpp"
#include "lp/problem/working_set.hpp"
#include "lp/quantized/quantized.hpp"
#include "lp/screen/pdhg.hpp"
#include "lp/screen/scaling.hpp"

namespace lindep {

class Screen {
 public:
  Screen(const MergedSources& sources, Team& team);

  /// All the quantised scores. A problem must have these attached before it comes here.
  [[nodiscard]] const Saddle::Blocks& blocks() const { return blocks_; }

  /// Improves `point`, which may come from another setting or have no duals yet. The gradients that
  /// it leaves are approximate.
  void run(const Problem& problem, Point& point, double tolerance, Report::Counts& counts);

  /// Applies a rule to each side.
  [[nodiscard]] Selection working_set(const Saddle& whole, const Point& point,
                                      const DualityGap& gap,
                                      const BothSides<WorkingSetRule>& rules) const;

  /// The problem on a selection, with quantised blocks.
  [[nodiscard]] Restriction restrict_to(const Saddle& whole, const Point& point,
                                        const Selection& selection) const;

 private:
  void start(const Problem& problem, Point& point);
  double round(const Saddle& whole, Point& point, const DualityGap& gap, double allowed_cost,
               Report::Counts& counts);

  Team& team_;
  std::unique_ptr<QuantizedScores> quantized_;
  Saddle::Blocks blocks_;
  DiagonalScaling scaling_;
  StepSize steps_;
  BothSides<Index> last_size_{};  // Of the last round's working set, for the log.
};

}  // namespace lindep
