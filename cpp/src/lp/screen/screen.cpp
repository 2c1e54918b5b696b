#include "lp/screen/screen.hpp"

#include <cmath>
#include <utility>

#include "lp/log.hpp"
#include "lp/screen/cost.hpp"

namespace lindep {
namespace {

Selection apply_rules(const BothSides<WorkingSetRule>& rules, const Saddle& saddle,
                      const Point& point, const DualityGap& gap, Values sensitivities, Team& team) {
  return {choose_working_set(kWeights, saddle, point, gap, sensitivities, rules[kWeights], team),
          choose_working_set(kDuals, saddle, point, gap, {}, rules[kDuals], team)};
}

}  // namespace

void Screen::run(const Problem& problem, Point& point, double tolerance, Report::Counts& counts) {
  const Saddle& whole = problem.saddle();
  const Indices all = up_to(whole.box[kWeights].size());
  start(problem, whole, point);
  while (advance(problem, {"screen", whole, all, std::nullopt}, point, tolerance, counts))
    problem.evaluate(point, team_);
}

bool Screen::advance(const Problem& problem, const Scope& scope, Point& point, double target,
                     Report::Counts& counts) {
  const auto& tuning = kTuning.screen;
  const Saddle& saddle = scope.saddle;
  const Vector sensitivities = gather(scaling_.sensitivities(), scope.weights);
  BothSides<Index> last_size{saddle.box[kWeights].size(), saddle.box[kDuals].size()};
  double first_gap = std::exchange(first_gap_, 0);
  while (counts.screen_steps < tuning.max_steps && !team_.out_of_time()) {
    const DualityGap gap(saddle, point, team_);
    const double objective = gap.best[kDuals].value / problem.budget();
    const double relative_gap =
        gap.total / problem.budget() / problem.gap_scale(scope.objective.value_or(objective));
    if (first_gap == 0) first_gap = relative_gap;
    team_.announce("screen", std::log(relative_gap) / std::log(tuning.near_gap / 30));
    const bool whole = &saddle == &problem.saddle();
    log_step(team_, {scope.name, counts.screen_steps, last_size,
                     whole ? objective - gap.total / problem.budget() : NAN,
                     whole ? objective : NAN, relative_gap});
    if (relative_gap <= target) break;
    if (!near_ && relative_gap < tuning.near_gap) {
      near_ = true;
      spent_ = 0;
    }
    const auto choose = [&](const BothSides<WorkingSetRule>& rules) {
      return apply_rules(rules, saddle, point, gap, sensitivities, team_);
    };
    double left = HUGE_VAL;  // Of the cost that the screen may have.
    if (near_ || counts.screen_steps > tuning.steps_far) {
      const Restriction part(saddle, point, choose(kTuning.working_set.refine));
      const double effort = near_ ? scope.effort : tuning.effort_far;
      left = effort * refining_cost(part.saddle, problem.sources()) - spent_;
      if (spent_ > 0 && left < choice_cost(saddle)) break;
    }
    if (relative_gap < tuning.refresh_ratio * first_gap &&
        left > exact_pass_cost(problem.sources()) / 2)
      return true;
    Selection selection = choose(kTuning.working_set.screen);
    last_size = {ssize(selection[kWeights]), ssize(selection[kDuals])};
    spent_ += round(problem, scope, std::move(selection), point, gap, left, counts);
  }
  return false;
}

// From zero, the duals go to the rows with the smallest margins.
void Screen::start(const Problem& problem, const Saddle& whole, Point& point) {
  const Box& box = whole.box[kDuals];
  const bool cold = std::ranges::max(point.value[kDuals]) == 0;
  scaling_.reset(problem, cold);
  steps_ = {.size = scaling_.first_step()};
  resume();
  first_gap_ = 1;

  Vector weights = point.value[kWeights];
  repair(whole.box[kWeights], weights);
  if (weights != point.value[kWeights]) whole.move(kWeights, weights, point, team_);

  const Vector& gradient = point.gradient[kDuals];
  const double spread = std::sqrt(dot(gradient, gradient) / static_cast<double>(gradient.size()));
  const double step = (cold ? kTuning.screen.cold_dual_step : kTuning.screen.warm_dual_step) /
                      (spread + 1e-6 * problem.sources().largest());
  double multiplier = best_response(box, gradient, team_).multipliers[0];
  Vector duals(gradient.size());
  ascend(box, 0, point.value[kDuals], gradient, box.upper, step, multiplier, duals);
  repair(box, duals);
  whole.move(kDuals, duals, point, team_);
}

void Screen::resume() {
  near_ = false;
  spent_ = 0;
}

Selection Screen::working_set(const Saddle& whole, const Point& point, const DualityGap& gap,
                              const BothSides<WorkingSetRule>& rules) const {
  return apply_rules(rules, whole, point, gap, scaling_.sensitivities(), team_);
}

// Returns its modelled cost.
double Screen::round(const Problem& problem, const Scope& scope, Selection selection, Point& point,
                     const DualityGap& gap, double allowed_cost, Report::Counts& counts) {
  const Saddle& whole = scope.saddle;
  const Report::Counts before = counts;
  // A block with all of a class's weights needs no copy, which saves more than dropping half of
  // them.
  const Box& box = whole.box[kWeights];
  complete_groups(box, selection[kWeights],
                  [&](Index l, Index n_selected) { return 2 * n_selected > box.size(l); });
  const Restriction part = restrict_quantized(whole, point, selection, problem.sources(), team_);
  const Indices numbers = gather(scope.weights, selection[kWeights]);

  const double per_step = step_cost(part.saddle) + 2 * kTuning.cost.quantized_byte *
                                                       static_cast<double>(part.saddle.bytes());
  const BothSides<Vector> scaling = scaling_.of(part, numbers);
  DualPreconditioner preconditioner(
      part.saddle, scaling, scaling_.variances(part.saddle, numbers, scaling[kWeights]),
      static_cast<Index>(std::sqrt(per_step / kTuning.cost.aggregate_pair)), team_);
  const auto max_steps = std::min(
      counts.screen_steps / 2, static_cast<Index>(std::clamp(allowed_cost / per_step, 0.0, 1e9)));
  const Point end = run_pdhg(part.saddle, scaling, preconditioner, part.point, gap, max_steps,
                             steps_, counts, team_);
  scaling_.update_primal_weights(part.saddle, scaling, part.point, end);
  for (const Side side : kSides) {
    Vector value = point.value[side];
    scatter(end.value[side], selection[side], value);
    counts.screen_bytes += whole.move(side, value, point, team_);
  }
  return kTuning.cost.quantized_byte *
             static_cast<double>(counts.screen_bytes - before.screen_bytes) +
         step_cost(part.saddle) * static_cast<double>(counts.screen_steps - before.screen_steps) +
         choice_cost(whole);
}

}  // namespace lindep
