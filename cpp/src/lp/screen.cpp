#include "lp/screen.hpp"

#include <cmath>
#include <numeric>

#include "lp/knob.hpp"
#include "lp/normal_equations.hpp"
#include "lp/undecided.hpp"

namespace lindep {

Selection select_core(const Saddle& saddle, const Point& point, const Regret& regret, Team& team) {
  return {undecided(kWeights, saddle, point, regret,
                    {knob("CWR", 2), knob("CWS", 0.2), knob("CWC", 5)}, team),
          undecided(kDuals, saddle, point, regret,
                    {knob("CDR", 2), knob("CDS", 0.3), knob("CDC", 20)}, team)};
}

Screen::Screen(const Problem& problem, Team& team)
    : problem_(problem),
      team_(team),
      sketch_(problem.sources().shape().n_groups > 0 ? sparse_sketch(problem.sources(), team)
                                                     : byte_sketch(problem.sources(), team)),
      whole_(problem.saddle()) {
  const Sources& sources = problem.sources();
  Indices all(std::max(sources.shape().n_samples, sources.size()));
  std::iota(all.begin(), all.end(), 0);
  for (Index l = 0; l < whole_.n_classes(); ++l) {
    whole_.blocks.push_back(sketch_->block(l, Positions(all).first(sources.shape().n_samples),
                                           Positions(all).first(sources.size())));
  }

  const Vector& spreads = sketch_->spreads();
  const double typical =
      std::max(std::sqrt(dot(spreads, spreads) / static_cast<double>(spreads.size())),
               1e-3 * sources.largest());
  const double power = knob("POWER", 1), soft = knob("SOFT", 0.1);
  for (Index i = 0; i < ssize(spreads); ++i) {
    metric_[kWeights].push_back(sources.copies()[i % sources.size()] *
                                std::pow(spreads[i] / typical + soft, -power));
  }
  metric_[kDuals] = whole_.box[kDuals].upper;
  for (double& cost : metric_[kDuals]) cost = std::max(cost, 1e-12);
  steps_.size =
      knob("SIZE", 0.02) / (typical * std::sqrt(static_cast<double>(sources.shape().n_sources)));
}

void Screen::start(Point& point) {
  whole_.box = problem_.saddle().box;
  const Box& duals = whole_.box[kDuals];
  if (steps_.balance == 0) {
    steps_.balance = knob("BAL", 1) * std::sqrt(static_cast<double>(whole_.box[kWeights].size()) /
                                                problem_.budget());
  }
  for (const Side side : kSides) {
    const Box& box = whole_.box[side];
    Vector value(box.size());
    Vector prices = best_response(box, point.pull[side], team_).prices;
    if (side == kWeights) {
      value = point.value[side];
      repair(box, value);
      if (value == point.value[side]) continue;
    } else {
      const double spread =
          std::sqrt(dot(point.pull[side], point.pull[side]) / static_cast<double>(duals.size()));
      const bool cold = std::ranges::max(point.value[side]) == 0;
      ascend(box, 0, point.value[side], point.pull[side], metric_[side],
             cold ? knob("START", 2) / (spread + 1e-6 * problem_.sources().largest())
                  : steps_.size / steps_.balance,
             prices[0], value);
    }
    whole_.move(side, value, point, team_);
  }
}

Selection Screen::select(const Point& point, const Regret& regret) const {
  Selection selection{undecided(kWeights, whole_, point, regret,
                                {knob("SWR", 2), knob("SWS", 0.2), knob("SWC", 5)}, team_),
                      undecided(kDuals, whole_, point, regret,
                                {knob("SDR", 4), knob("SDS", 0.5), knob("SDC", 20)}, team_)};
  // Whole rows of the sketch need no copy, which is worth more than dropping a few weights.
  if (Indices& weights = selection[kWeights];
      ssize(weights) > knob("COPY", 0.4) * whole_.box[kWeights].size()) {
    weights.resize(whole_.box[kWeights].size());
    std::iota(weights.begin(), weights.end(), 0);
  }
  return selection;
}

void Screen::fill(Restriction& restriction) const {
  auto& blocks = restriction.saddle.blocks;
  blocks.resize(whole_.n_classes());
  team_.run(whole_.n_classes(), static_cast<double>(whole_.bytes()) / 10, [&](Index l, int) {
    blocks[l] = sketch_->block(l, restriction.samples[l], restriction.sources[l]);
  });
}

void Screen::run(Point& point, double tolerance, Report::Counts& counts) {
  double spent = 0;
  double anchored_gap = 1;
  bool exact = false;
  Index taken = 0;
  const Stopwatch clock;
  for (;;) {
    const Regret regret(whole_, point, team_);
    const double scale =
        problem_.budget() * problem_.gap_scale(regret.best[kDuals].value / problem_.budget());
    const double gap = regret.total / scale;
    team_.announce("screen", std::log(gap) / std::log(1e-4));
    bool done = gap <= tolerance || team_.out_of_time() || taken > 20000;
    if (!done && gap < knob("MAXGAP", 3e-3)) {
      const Restriction core(whole_, point, select_core(whole_, point, regret, team_));
      const double direct = 15 * (NormalEquations::operations(core.saddle) / 25 + 2e4);
      TRACE("   core %ld x %ld predicted %.1f ms, spent %.1f ms\n", core.saddle.box[kDuals].size(),
            core.saddle.box[kWeights].size(), direct / 1e6, spent / 1e6);
      done = spent > knob("RENT", 0.5) * direct;
    }
    if (done && exact) return;
    if (done || gap < anchored_gap * knob("ANCHOR", 0.01)) {
      problem_.evaluate(point, team_);
      anchored_gap = gap;
      exact = true;
      TRACE("   anchor at %.2g\n", gap);
      continue;
    }

    const Selection selection = select(point, regret);
    Restriction part(whole_, point, selection);
    fill(part);
    TRACE("%.1f ms gap %.2g rows %ld weights %ld bytes %ld", clock.seconds() * 1e3, gap,
          ssize(selection[kDuals]), ssize(selection[kWeights]), part.saddle.bytes());
    const Report::Counts before = counts;
    run_pdhg(part.saddle,
             {gather(metric_[kWeights], selection[kWeights]),
              gather(metric_[kDuals], selection[kDuals])},
             knob("DROP", 0.3) * regret.total, std::max<Index>(10, knob("GROW", 0.5) * taken),
             steps_, part.point, counts, team_);
    for (const Side side : kSides) {
      Vector value = point.value[side];
      scatter(part.point.value[side], selection[side], value);
      counts.screen_bytes += whole_.move(side, value, point, team_);
    }
    exact = false;
    const Index n_steps = counts.screen_steps - before.screen_steps;
    taken += n_steps;
    spent += 0.06 * (counts.screen_bytes - before.screen_bytes) +
             n_steps * (5.0 * (selection[0].size() + selection[1].size()) +
                        5.0 * part.saddle.slot_starts.back()) +
             30.0 * (whole_.box[0].size() + whole_.box[1].size());
  }
}

}  // namespace lindep
