// The first stage: cheap first-order steps on the quantised scores, to find a small working set.
//
// The screen is restarted PDHG with shrinking. Each round chooses a working set afresh, runs PDHG
// on it until the next restart, and then updates the gradients of all the other variables, so a
// wrong choice lasts one round. It ends when a model of the costs says that refining would be
// quicker.
#pragma once

#include <optional>

#include "lp/problem/problem.hpp"
#include "lp/problem/working_set.hpp"
#include "lp/quantized/quantized.hpp"
#include "lp/screen/pdhg.hpp"
#include "lp/screen/scaling.hpp"

namespace lindep {

class Screen {
 public:
  /// What the screen works on: the whole LP, or the part of it that sifting has chosen.
  struct Scope {
    std::string_view name;            ///< For the log.
    const Saddle& saddle;             ///< With quantised blocks.
    const Indices& weights;           ///< Their numbers in the whole LP.
    std::optional<double> objective;  ///< For a scope that lacks rows, and so cannot compute it.
    double effort = kTuning.screen.effort_near;
  };

  Screen(const MergedSources& sources, Team& team) : team_(team), scaling_(sources) {}

  /// Improves `point`, which may come from another setting or have no duals yet. `problem` has all
  /// the quantised scores attached. The gradients that this leaves are approximate.
  void run(const Problem& problem, Point& point, double tolerance, Report::Counts& counts);

  /// The first half of that: makes a point of `saddle` feasible, and resets the steps.
  void start(const Problem& problem, const Saddle& saddle, Point& point);

  /// The second half. It ends at a relative gap of `target`, or when refining would be quicker.
  /// It returns true if it ends sooner, because it needs exact gradients to go on.
  bool advance(const Problem& problem, const Scope& scope, Point& point, double target,
               Report::Counts& counts);

  /// Applies a rule to each side of the whole LP.
  [[nodiscard]] Selection working_set(const Saddle& whole, const Point& point,
                                      const DualityGap& gap,
                                      const BothSides<WorkingSetRule>& rules) const;

  /// Forgets what has been spent, for a new scope. The steps stay as they are.
  void resume();

  [[nodiscard]] const Vector& sensitivities() const { return scaling_.sensitivities(); }

 private:
  double round(const Problem& problem, const Scope& scope, Selection selection, Point& point,
               const DualityGap& gap, double allowed_cost, Report::Counts& counts);

  Team& team_;
  DiagonalScaling scaling_;
  StepSize steps_;
  bool near_ = false;  // Whether the gap has been small enough to predict the cost of refining.
  double spent_ = 0;   // The modelled cost since then, or since the start.

  // The relative gap when the gradients were last exact; 0 if they still are.
  double first_gap_ = 0;
};

}  // namespace lindep
