#include "lp/screen.hpp"

#include <cmath>

#include "lp/normal_equations.hpp"

namespace lindep {
namespace {

// What is kept for a round, and for the core. The core's margin can be thin: refining widens it.
constexpr BothSides<Allowance> kForRound{{{1, 0.2, 5}, {2.4, 0.5, 20}}};
constexpr BothSides<Allowance> kForCore{{{1, 0.1, 5}, {1, 0.05, 10}}};
constexpr BothSides<Allowance> kForNextCore{{{0, 0.2, 5, 1e-5}, {0, 0.15, 20, 1e-5}}};
constexpr Allowance kForWatch{20, 10, 10000, 1e-5};

constexpr double kAnchorGain = 1e-3;  // The pulls are made exact each time the gap falls this much.

// Once it is near the optimum, the screen goes on for a share of what refining would cost, so a
// large core buys a long screen.
constexpr double kNearGap = 3e-3;
constexpr double kPatience = 0.3;
constexpr double kPatienceFarOff = 5;
constexpr Index kMaxSteps = 50'000;

// Costs are modelled, in nanoseconds, since a clock would make the result vary between runs.
constexpr double kByteCost = 0.06;
constexpr double kBundlePairCost = 3;  // In each step. The coupling may cost as much as the rest.

double n_variables(const Saddle& saddle) {
  return static_cast<double>(saddle.box[kWeights].size() + saddle.box[kDuals].size());
}

// Fifteen steps at 25 GFLOP/s. A sparse entry costs about as much as four dense ones.
double refining_cost(const Saddle& core, const Sources& sources) {
  const double height = sources.shape().n_groups > 0 ? 4 * static_cast<double>(sources.n_lines()) /
                                                           static_cast<double>(sources.size())
                                                     : HUGE_VAL;
  return 15 * (NormalEquations::operations(core, height) / 25 + 100 * n_variables(core) + 2e4);
}

double exact_pass_cost(const Sources& sources) {
  return static_cast<double>(sources.n_lines() * sources.shape().width());
}

// Apart from reading the blocks.
double step_cost(const Saddle& part) {
  return 5 * (n_variables(part) + static_cast<double>(part.slot_starts.back()) + 200);
}

// Of choosing a round's variables.
double choice_cost(const Saddle& whole) { return 30 * n_variables(whole); }

}  // namespace

Screen::Screen(const Sources& sources, Team& team)
    : team_(team),
      sketch_(sources.shape().n_groups > 0 ? sparse_sketch(sources, team)
                                           : byte_sketch(sources, team)),
      blocks_(sources.shape().n_classes),
      metric_(sources, *sketch_) {
  const Indices samples = up_to(sources.shape().n_samples);
  const Indices all = up_to(sources.size());
  team.run(ssize(blocks_), static_cast<double>(blocks_.size() * (samples.size() + all.size())),
           [&](Index l, int) { blocks_[l] = sketch_->block(l, samples, all); });
}

void Screen::run(const Problem& problem, Point& point, double tolerance, Report::Counts& counts) {
  const Saddle& whole = problem.saddle();
  start(problem, point);
  bool near = false;
  double spent = 0;
  double anchored_gap = 1;
  while (counts.screen_steps < kMaxSteps && !team_.out_of_time()) {
    const Regret regret(whole, point, team_);
    const double budget = problem.budget();
    const double gap =
        regret.total / budget / problem.gap_scale(regret.best[kDuals].value / budget);
    team_.announce("screen", std::log(gap) / std::log(kNearGap / 30));
    if (gap <= tolerance) return;
    if (!near && gap < kNearGap) {
      near = true;
      spent = 0;
    }
    double left = HUGE_VAL;
    if (near || counts.screen_steps > 100) {
      const Restriction core_now(whole, point, core(whole, point, regret, false));
      left =
          (near ? kPatience : kPatienceFarOff) * refining_cost(core_now.saddle, problem.sources()) -
          spent;
      if (spent > 0 && left < choice_cost(whole)) return;
    }
    if (gap < kAnchorGain * anchored_gap && left > exact_pass_cost(problem.sources()) / 2) {
      problem.evaluate(point, team_);
      anchored_gap = gap;
    } else {
      spent += round(whole, point, regret, left, counts);
    }
  }
}

// Makes the point feasible. From nothing, the duals go to the rows with the smallest margins.
void Screen::start(const Problem& problem, Point& point) {
  const Saddle& whole = problem.saddle();
  const Box& box = whole.box[kDuals];
  const bool cold = std::ranges::max(point.value[kDuals]) == 0;
  metric_.reset(problem.budget(), cold);
  steps_ = {.size = metric_.first_step()};

  Vector weights = point.value[kWeights];
  repair(whole.box[kWeights], weights);
  if (weights != point.value[kWeights]) whole.move(kWeights, weights, point, team_);

  const Vector& pull = point.pull[kDuals];
  const double spread = std::sqrt(dot(pull, pull) / static_cast<double>(pull.size()));
  const double step = (cold ? 1.3 : 3) / (spread + 1e-6 * problem.sources().largest());
  double price = best_response(box, pull, team_).prices[0];
  Vector duals(pull.size());
  ascend(box, 0, point.value[kDuals], pull, box.upper, step, price, duals);
  repair(box, duals);
  whole.move(kDuals, duals, point, team_);
}

Selection Screen::choose(const Saddle& whole, const Point& point, const Regret& regret,
                         const BothSides<Allowance>& allowances) const {
  return {undecided(kWeights, whole, point, regret, metric_.sensitivities(), allowances[kWeights],
                    team_),
          undecided(kDuals, whole, point, regret, {}, allowances[kDuals], team_)};
}

Selection Screen::core(const Saddle& whole, const Point& point, const Regret& regret,
                       bool refined) const {
  return choose(whole, point, regret, refined ? kForNextCore : kForCore);
}

Restriction Screen::restrict_to(const Saddle& whole, const Point& point,
                                const Selection& selection) const {
  Restriction part(whole, point, selection);
  part.saddle.blocks.resize(whole.n_classes());
  team_.run(whole.n_classes(), static_cast<double>(whole.bytes()) / 10, [&](Index l, int) {
    part.saddle.blocks[l] = sketch_->block(l, part.samples[l], part.sources[l]);
  });
  return part;
}

Watch Screen::watch(const Saddle& whole, const Point& point, const Regret& regret,
                    const Selection& core) const {
  Selection watched{up_to(whole.box[kWeights].size()),
                    undecided(kDuals, whole, point, regret, {}, kForWatch, team_)};
  widen(watched, core);
  return {restrict_to(whole, point, watched), watched, team_};
}

// Returns its modelled cost.
double Screen::round(const Saddle& whole, Point& point, const Regret& regret, double allowed_cost,
                     Report::Counts& counts) {
  const Report::Counts before = counts;
  Selection selection = choose(whole, point, regret, kForRound);
  // A class's whole rows of the sketch need no copy, which is worth more than dropping half of
  // them.
  const Box& box = whole.box[kWeights];
  complete_groups(box, selection[kWeights],
                  [&](Index l, Index n_selected) { return 2 * n_selected > box.size(l); });
  const Restriction part = restrict_to(whole, point, selection);

  const double per_step =
      step_cost(part.saddle) + 2 * kByteCost * static_cast<double>(part.saddle.bytes());
  const BothSides<Vector> metric = metric_.of(part, selection);
  Coupling coupling(part.saddle, metric,
                    metric_.variances(part.saddle, selection, metric[kWeights]),
                    static_cast<Index>(std::sqrt(per_step / kBundlePairCost)), team_);
  const auto max_steps = std::min(
      counts.screen_steps / 2, static_cast<Index>(std::clamp(allowed_cost / per_step, 0.0, 1e9)));
  const Point end =
      run_pdhg(part.saddle, metric, coupling, part.point, regret, max_steps, steps_, counts, team_);
  metric_.rebalance(part.saddle, metric, part.point, end);
  for (const Side side : kSides) {
    Vector value = point.value[side];
    scatter(end.value[side], selection[side], value);
    counts.screen_bytes += whole.move(side, value, point, team_);
  }
  return kByteCost * static_cast<double>(counts.screen_bytes - before.screen_bytes) +
         step_cost(part.saddle) * static_cast<double>(counts.screen_steps - before.screen_steps) +
         choice_cost(whole);
}

}  // namespace lindep
