#include "lp/screen.hpp"

#include <cmath>
#include <numeric>

#include "lp/normal_equations.hpp"

namespace lindep {
namespace {

// What is kept for a round, and for the core. The core's margin can be thin: refining widens it.
constexpr BothSides<Allowance> kForRound{{{2, 0.2, 5}, {4, 0.5, 20}}};
constexpr BothSides<Allowance> kForCore{{{1, 0.1, 5}, {1, 0.05, 10}}};
constexpr BothSides<Allowance> kForNextCore{{{0, 0.2, 5, 1e-5}, {0, 0.15, 20, 1e-5}}};

constexpr Allowance kForWatch{20, 10, 10000, 1e-5};

constexpr double kRoundGain = 0.3;    // A round ends when the regret has fallen to this share,
constexpr Index kShortestRound = 10;  // or after half of the steps so far, but at least this many.
constexpr double kAnchorGain = 1e-3;  // The pulls are made exact each time the gap falls this much.

// The screen goes on until it has cost a little more than refining would, so a large core buys a
// long screen. Costs are modelled, in nanoseconds, since a clock would make the result vary between
// runs.
constexpr double kHandOverGap = 3e-3;
constexpr double kPatience = 1.5;
constexpr double kPatienceAboveGap = 5;
constexpr Index kMaxSteps = 50'000;

// Fifteen steps at 25 GFLOP/s. A sparse entry costs about as much as four dense ones.
double refining_cost(const Saddle& core, const Sources& sources) {
  const double height = sources.shape().n_groups > 0 ? 4 * static_cast<double>(sources.n_lines()) /
                                                           static_cast<double>(sources.size())
                                                     : HUGE_VAL;
  return 15 * (NormalEquations::operations(core, height) / 25 + 2e4);
}

double n_variables(const Saddle& saddle) {
  return static_cast<double>(saddle.box[kWeights].size() + saddle.box[kDuals].size());
}

}  // namespace

Screen::Screen(const Problem& problem, Team& team)
    : problem_(problem),
      team_(team),
      sketch_(problem.sources().shape().n_groups > 0 ? sparse_sketch(problem.sources(), team)
                                                     : byte_sketch(problem.sources(), team)),
      whole_(problem.saddle()),
      metric_(problem, *sketch_) {
  const Index n_samples = problem.sources().shape().n_samples;
  const Index n_sources = problem.sources().size();
  Indices all(std::max(n_samples, n_sources));
  std::iota(all.begin(), all.end(), 0);
  whole_.blocks.resize(whole_.n_classes());
  team.run(whole_.n_classes(), n_variables(whole_), [&](Index l, int) {
    whole_.blocks[l] =
        sketch_->block(l, Positions(all).first(n_samples), Positions(all).first(n_sources));
  });
}

void Screen::run(Point& point, double tolerance, Report::Counts& counts) {
  start(point);
  double spent = 0;
  double anchored_gap = 1;
  while (counts.screen_steps < kMaxSteps && !team_.out_of_time()) {
    const Regret regret(whole_, point, team_);
    const double budget = problem_.budget();
    const double gap =
        regret.total / budget / problem_.gap_scale(regret.best[kDuals].value / budget);
    team_.announce("screen", std::log(gap) / std::log(kHandOverGap / 30));
    if (gap <= tolerance) return;
    if (gap < kHandOverGap || counts.screen_steps > 100) {
      const double direct = refining_cost(
          Restriction(whole_, point, core(point, regret, false)).saddle, problem_.sources());
      if (spent > (gap < kHandOverGap ? kPatience : kPatienceAboveGap) * direct) return;
    }
    if (gap < kAnchorGain * anchored_gap) {
      problem_.evaluate(point, team_);
      anchored_gap = gap;
    } else {
      spent += round(point, regret, std::max(kShortestRound, counts.screen_steps / 2), counts);
    }
  }
}

// Makes the point feasible. From nothing, the duals go to the rows with the smallest margins.
void Screen::start(Point& point) {
  whole_.box = problem_.saddle().box;
  metric_.reset();
  const bool cold = std::ranges::max(point.value[kDuals]) == 0;
  steps_ = {.size = metric_.first_step()};

  Vector weights = point.value[kWeights];
  repair(whole_.box[kWeights], weights);
  if (weights != point.value[kWeights]) whole_.move(kWeights, weights, point, team_);

  const Vector& pull = point.pull[kDuals];
  const double spread = std::sqrt(dot(pull, pull) / static_cast<double>(pull.size()));
  const double step = (cold ? 2 : 30) / (spread + 1e-6 * problem_.sources().largest());
  double price = best_response(whole_.box[kDuals], pull, team_).prices[0];
  Vector duals(pull.size());
  ascend(whole_.box[kDuals], 0, point.value[kDuals], pull, whole_.box[kDuals].upper, step, price,
         duals);
  repair(whole_.box[kDuals], duals);
  whole_.move(kDuals, duals, point, team_);
}

Selection Screen::choose(const Point& point, const Regret& regret,
                         const BothSides<Allowance>& allowances) const {
  return {undecided(kWeights, whole_, point, regret, metric_.sensitivities(), allowances[kWeights],
                    team_),
          undecided(kDuals, whole_, point, regret, {}, allowances[kDuals], team_)};
}

Selection Screen::core(const Point& point, const Regret& regret, bool refined) const {
  return choose(point, regret, refined ? kForNextCore : kForCore);
}

Selection Screen::select(const Point& point, const Regret& regret) const {
  Selection selection = choose(point, regret, kForRound);
  // A class's whole rows of the sketch need no copy, which is worth more than dropping half of
  // them.
  const Box& box = whole_.box[kWeights];
  complete_groups(box, selection[kWeights],
                  [&](Index l, Index n_selected) { return 2 * n_selected > box.size(l); });
  return selection;
}

Restriction Screen::restrict_to(const Point& point, const Selection& selection) const {
  Restriction part(whole_, point, selection);
  part.saddle.blocks.resize(whole_.n_classes());
  team_.run(whole_.n_classes(), static_cast<double>(whole_.bytes()) / 10, [&](Index l, int) {
    part.saddle.blocks[l] = sketch_->block(l, part.samples[l], part.sources[l]);
  });
  return part;
}

Watch Screen::watch(const Point& point, const Regret& regret, const Selection& core) const {
  Selection watched{Indices(whole_.box[kWeights].size()),
                    undecided(kDuals, whole_, point, regret, {}, kForWatch, team_)};
  std::iota(watched[kWeights].begin(), watched[kWeights].end(), 0);
  widen(watched, core);
  return {restrict_to(point, watched), watched, team_};
}

// Returns its modelled cost.
double Screen::round(Point& point, const Regret& regret, Index max_steps, Report::Counts& counts) {
  const Report::Counts before = counts;
  const Selection selection = select(point, regret);
  const Restriction part = restrict_to(point, selection);
  const BothSides<Vector> metric = metric_.of(part.saddle, selection);
  const Point end = run_pdhg(part.saddle, metric, part.point, kRoundGain * regret.total, max_steps,
                             steps_, counts, team_);
  metric_.rebalance(part.saddle, metric, part.point, end);
  for (const Side side : kSides) {
    Vector value = point.value[side];
    scatter(end.value[side], selection[side], value);
    counts.screen_bytes += whole_.move(side, value, point, team_);
  }
  const double per_step =
      n_variables(part.saddle) + static_cast<double>(part.saddle.slot_starts.back()) + 200;
  return 0.06 * static_cast<double>(counts.screen_bytes - before.screen_bytes) +
         5 * per_step * static_cast<double>(counts.screen_steps - before.screen_steps) +
         30 * n_variables(whole_);
}

}  // namespace lindep
