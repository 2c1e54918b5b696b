#include "lp/refine.hpp"

#include <cmath>

#include "lp/undecided.hpp"

namespace lindep {
namespace {

constexpr Index kMaxSteps = 150;

// A class on which no dual pulls stays where it is, until it has a row in the core.
void settle_idle_classes(const Saddle& whole, const Point& start, Selection& selection) {
  const Box& box = whole.box[kWeights];
  std::vector<bool> idle(whole.n_classes());
  for (Index l = 0; l < whole.n_classes(); ++l) {
    idle[l] = std::ranges::all_of(box.part(start.pull[kWeights], l),
                                  [](double pull) { return pull == 0; });
  }
  std::vector<bool> touched(whole.n_classes());
  for (const Index r : selection[kDuals])
    touched[whole.class_of(whole.own[r])] = touched[whole.class_of(whole.rival[r])] = true;
  std::erase_if(selection[kWeights], [&, n = box.size(0)](Index i) { return idle[i / n]; });
  complete_groups(box, selection[kWeights], [&](Index l, Index) { return idle[l] && touched[l]; });
}

// The core's point, made feasible.
Point repaired(const Core& core, Team& team) {
  Point point = core.point;
  for (const Side side : kSides) {
    Vector value = point.value[side];
    repair(core.saddle.box[side], value);
    core.saddle.move(side, value, point, team);
  }
  return point;
}

}  // namespace

Refined refine(const Problem& problem, Watch watch, const Point& start, const Regret& regret,
               Selection selection, double target, Team& team) {
  settle_idle_classes(problem.saddle(), start, selection);
  const double trust = std::max(regret.total, 100 * target);
  InteriorPoint method(problem.core(start, selection, team), regret.prices(), trust, team);

  std::optional<Point> best;
  double least = HUGE_VAL;
  Index steps = 0;
  for (int stalls = 0; steps < kMaxSteps && stalls < 4 && least > target && !team.out_of_time();
       ++steps) {
    std::optional<InteriorPoint::Step> step = method.plan();
    if (!step) break;
    const Selection threatened = watch.guard(method, selection, *step);
    method.take(*step);
    const double complementarity = method.complementarity();
    team.announce("refine", std::log(complementarity / trust) / std::log(target / trust));

    if (Selection larger = selection; widen(larger, threatened)) {
      settle_idle_classes(problem.saddle(), start, larger);
      method.grow(problem.core(start, larger, team, &method.core()), places_in(larger, selection));
      selection = std::move(larger);
      best.reset();
      least = HUGE_VAL;
    } else if (complementarity < 20 * target) {
      // Rounding can spoil the last steps, so each is judged by its true regret.
      Point point = repaired(method.core(), team);
      const double now = Regret(method.core().saddle, point, team).total;
      stalls += static_cast<int>(now > 0.9 * least);
      if (now < least) best = std::move(point);
      least = std::min(least, now);
    }
  }
  Refined refined{method.core(), std::move(selection), steps};
  refined.core.point = best ? std::move(*best) : repaired(refined.core, team);
  return refined;
}

}  // namespace lindep
