#include "lp/refine/refine.hpp"

#include <cmath>

#include "lp/log.hpp"
#include "lp/problem/working_set.hpp"
#include "lp/refine/stopping.hpp"

namespace lindep {
namespace {

// A class whose gradient is zero keeps its weights, until it has a row in the working set.
void fix_idle_classes(const Saddle& whole, const Point& start, Selection& selection) {
  const Box& box = whole.box[kWeights];
  std::vector<bool> idle(whole.n_classes());
  for (Index l = 0; l < whole.n_classes(); ++l) {
    idle[l] = std::ranges::all_of(box.part(start.gradient[kWeights], l),
                                  [](double gradient) { return gradient == 0; });
  }
  std::vector<bool> touched(whole.n_classes());
  for (const Index r : selection[kDuals])
    touched[whole.class_of(whole.own[r])] = touched[whole.class_of(whole.rival[r])] = true;
  std::erase_if(selection[kWeights], [&, n = box.size(0)](Index i) { return idle[i / n]; });
  complete_groups(box, selection[kWeights], [&](Index l, Index) { return idle[l] && touched[l]; });
}

}  // namespace

Refined refine(const Problem& problem, StepGuard guard, const Point& start, const DualityGap& gap,
               Selection selection, double target, Team& team) {
  fix_idle_classes(problem.saddle(), start, selection);
  Stopping stopping(target);
  const double first_gap = stopping.first_gap(gap.total);
  InteriorPoint method(problem.subproblem(start, selection, team), gap.multipliers(), first_gap,
                       team);

  const double gap_unit =
      problem.budget() * problem.gap_scale(gap.best[kDuals].value / problem.budget());
  std::optional<Point> best;
  Index steps = 0;
  for (; stopping.goes_on(steps, team); ++steps) {
    std::optional<InteriorPoint::Step> step = method.next_step();
    if (!step) break;
    const Selection threatened = guard.limit(method, selection, *step);
    method.take(*step);
    const double complementarity = method.complementarity();
    team.announce("refine", std::log(complementarity / first_gap) / std::log(target / first_gap));

    log_step(team, {"refine",
                    steps + 1,
                    {ssize(selection[kWeights]), ssize(selection[kDuals])},
                    NAN,
                    NAN,
                    complementarity / gap_unit});

    if (Selection larger = selection; extend(larger, threatened)) {
      fix_idle_classes(problem.saddle(), start, larger);
      method.grow(problem.subproblem(start, larger, team, &method.subproblem()),
                  positions_in(larger, selection));
      selection = std::move(larger);
      best.reset();
      stopping.forget_gaps();
    } else if (stopping.is_near(complementarity)) {
      Point point = method.subproblem().repaired(team);
      const double now = DualityGap(method.subproblem().saddle, point, team).total;
      if (stopping.is_best(now, complementarity)) best = std::move(point);
    }
  }
  Refined refined{method.subproblem(), std::move(selection), steps};
  refined.subproblem.point = best ? std::move(*best) : refined.subproblem.repaired(team);
  return refined;
}

}  // namespace lindep
