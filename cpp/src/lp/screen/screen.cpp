#include "lp/screen/screen.hpp"

#include <cmath>

#include "lp/log.hpp"

namespace lindep {
namespace {

// These costs are in nanoseconds.
constexpr const auto& kCost = kTuning.cost;

double n_variables(const Saddle& saddle) {
  return static_cast<double>(saddle.box[kWeights].size() + saddle.box[kDuals].size());
}

double refining_cost(const Saddle& part, const MergedSources& sources) {
  const double mean_lines =
      static_cast<double>(sources.n_lines()) / static_cast<double>(sources.size());
  const double height = sources.shape().n_groups > 0 ? kCost.sparse_entry * mean_lines : HUGE_VAL;
  return kCost.refine_steps * (std::ranges::min(newton_step_flops(part, height)) / kCost.flops +
                               kCost.refine_variable * n_variables(part) + kCost.refine_overhead);
}

double exact_pass_cost(const MergedSources& sources) {
  return static_cast<double>(sources.n_lines() * sources.shape().width());
}

// Of one PDHG step, apart from reading the blocks.
double step_cost(const Saddle& part) {
  return kCost.step_variable *
         (n_variables(part) + static_cast<double>(part.slot_starts.back()) + kCost.step_overhead);
}

// Of choosing a working set.
double choice_cost(const Saddle& whole) { return kCost.choice_variable * n_variables(whole); }

}  // namespace

Screen::Screen(const MergedSources& sources, Team& team)
    : team_(team),
      quantized_(sources.shape().n_groups > 0 ? quantize_sparse(sources, team)
                                              : quantize_dense(sources, team)),
      blocks_(sources.shape().n_classes),
      scaling_(sources) {
  const Indices samples = up_to(sources.shape().n_samples);
  const Indices all = up_to(sources.size());
  team.run(ssize(blocks_), static_cast<double>(blocks_.size() * (samples.size() + all.size())),
           [&](Index l, int) { blocks_[l] = quantized_->block(l, samples, all); });
}

void Screen::run(const Problem& problem, Point& point, double tolerance, Report::Counts& counts) {
  const auto& tuning = kTuning.screen;
  const Saddle& whole = problem.saddle();
  start(problem, point);
  bool near = false;
  double spent = 0;
  double refreshed_at = 1;  // The relative gap when the gradients were last exact.
  while (counts.screen_steps < tuning.max_steps && !team_.out_of_time()) {
    const DualityGap gap(whole, point, team_);
    const double objective = gap.best[kDuals].value / problem.budget();
    const double relative_gap = gap.total / problem.budget() / problem.gap_scale(objective);
    team_.announce("screen", std::log(relative_gap) / std::log(tuning.near_gap / 30));
    log_step(team_, {"screen", counts.screen_steps, last_size_,
                     -gap.best[kWeights].value / problem.budget(), objective, relative_gap});
    if (relative_gap <= tolerance) return;
    if (!near && relative_gap < tuning.near_gap) {
      near = true;
      spent = 0;
    }
    double left = HUGE_VAL;  // Of the cost that the screen may have.
    if (near || counts.screen_steps > tuning.steps_far) {
      const Restriction part(whole, point,
                             working_set(whole, point, gap, kTuning.working_set.refine));
      const double effort = near ? tuning.effort_near : tuning.effort_far;
      left = effort * refining_cost(part.saddle, problem.sources()) - spent;
      if (spent > 0 && left < choice_cost(whole)) return;
    }
    if (relative_gap < tuning.refresh_ratio * refreshed_at &&
        left > exact_pass_cost(problem.sources()) / 2) {
      problem.evaluate(point, team_);
      refreshed_at = relative_gap;
    } else {
      spent += round(whole, point, gap, left, counts);
    }
  }
}

// Makes the point feasible. From zero, the duals go to the rows with the smallest margins.
void Screen::start(const Problem& problem, Point& point) {
  const Saddle& whole = problem.saddle();
  const Box& box = whole.box[kDuals];
  const bool cold = std::ranges::max(point.value[kDuals]) == 0;
  scaling_.reset(problem.budget(), cold);
  steps_ = {.size = scaling_.first_step()};
  last_size_ = {whole.box[kWeights].size(), box.size()};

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

Selection Screen::working_set(const Saddle& whole, const Point& point, const DualityGap& gap,
                              const BothSides<WorkingSetRule>& rules) const {
  return {choose_working_set(kWeights, whole, point, gap, scaling_.sensitivities(), rules[kWeights],
                             team_),
          choose_working_set(kDuals, whole, point, gap, {}, rules[kDuals], team_)};
}

Restriction Screen::restrict_to(const Saddle& whole, const Point& point,
                                const Selection& selection) const {
  Restriction part(whole, point, selection);
  part.saddle.blocks.resize(whole.n_classes());
  team_.run(whole.n_classes(), static_cast<double>(whole.bytes()) / 10, [&](Index l, int) {
    part.saddle.blocks[l] = quantized_->block(l, part.samples[l], part.sources[l]);
  });
  return part;
}

// Returns its modelled cost.
double Screen::round(const Saddle& whole, Point& point, const DualityGap& gap, double allowed_cost,
                     Report::Counts& counts) {
  const Report::Counts before = counts;
  Selection selection = working_set(whole, point, gap, kTuning.working_set.screen);
  // A block with all of a class's weights needs no copy, which saves more than dropping half of
  // them.
  const Box& box = whole.box[kWeights];
  complete_groups(box, selection[kWeights],
                  [&](Index l, Index n_selected) { return 2 * n_selected > box.size(l); });
  const Restriction part = restrict_to(whole, point, selection);
  last_size_ = {ssize(selection[kWeights]), ssize(selection[kDuals])};

  const double per_step =
      step_cost(part.saddle) + 2 * kCost.quantized_byte * static_cast<double>(part.saddle.bytes());
  const BothSides<Vector> scaling = scaling_.of(part, selection);
  DualPreconditioner preconditioner(
      part.saddle, scaling, scaling_.variances(part.saddle, selection, scaling[kWeights]),
      static_cast<Index>(std::sqrt(per_step / kCost.aggregate_pair)), team_);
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
  return kCost.quantized_byte * static_cast<double>(counts.screen_bytes - before.screen_bytes) +
         step_cost(part.saddle) * static_cast<double>(counts.screen_steps - before.screen_steps) +
         choice_cost(whole);
}

}  // namespace lindep
