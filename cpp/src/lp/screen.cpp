#include "lp/screen.hpp"

#include <cmath>
#include <numeric>

#include "lp/knob.hpp"
#include "lp/normal_equations.hpp"
#include "lp/undecided.hpp"

namespace lindep {

Vector Screen::masses(const Point& point) const {
  const Vector by_slot = whole_.spread(point.value[kDuals]);
  Vector masses(whole_.n_classes());
  for (Index l = 0; l < whole_.n_classes(); ++l) {
    for (Index s = whole_.slot_starts[l]; s < whole_.slot_starts[l + 1]; ++s)
      masses[l] += std::abs(by_slot[s]);
  }
  return masses;
}

Selection Screen::core(const Point& point, const Regret& regret, bool refined) const {
  const double near = refined ? 1e-5 : 0;
  Selection selection{
      undecided(kWeights, whole_, point, regret, sensitivity_,
                {knob("CWR", 2) * !refined, knob("CWS", 0.2), knob("CWC", 5), near}, team_),
      undecided(kDuals, whole_, point, regret, {},
                {knob("CDR", 2) * !refined, knob("CDS", 0.15), knob("CDC", 20), near}, team_)};
  const Vector mass = masses(point);
  const Index n = problem_.sources().size();
  if (knob("FREEZE", 0))
    std::erase_if(selection[kWeights], [&](Index i) { return mass[i / n] == 0; });
  return selection;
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
  const double gamma = knob("GAMMA", 1), knob_soft = knob("GSOFT", 0.1), power = knob("POWER", 1),
               soft = knob("SOFT", 0.1);
  for (Index i = 0; i < ssize(spreads); ++i) {
    sensitivity_.push_back(std::pow(spreads[i] / typical + knob_soft, gamma));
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
  if (balances_.empty())
    balances_.assign(whole_.n_classes(),
                     knob("BAL", 1) * std::sqrt(static_cast<double>(whole_.box[kWeights].size()) /
                                                problem_.budget()));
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
                  : steps_.size / std::ranges::min(balances_),
             prices[0], value);
    }
    whole_.move(side, value, point, team_);
  }
}

Selection Screen::select(const Point& point, const Regret& regret) const {
  Selection selection{undecided(kWeights, whole_, point, regret, sensitivity_,
                                {knob("SWR", 2), knob("SWS", 0.2), knob("SWC", 5)}, team_),
                      undecided(kDuals, whole_, point, regret, {},
                                {knob("SDR", 4), knob("SDS", 0.5), knob("SDC", 20)}, team_)};
  // Whole rows of the sketch need no copy, which is worth more than dropping a few weights.
  const Box& box = whole_.box[kWeights];
  Indices weights;
  auto first = selection[kWeights].begin();
  for (Index l = 0; l < box.n_groups(); ++l) {
    const auto last = std::lower_bound(first, selection[kWeights].end(), box.starts[l + 1]);
    if (last - first > knob("COPY", 0.5) * box.size(l)) {
      weights.resize(weights.size() + box.size(l));
      std::iota(weights.end() - box.size(l), weights.end(), box.starts[l]);
    } else {
      weights.insert(weights.end(), first, last);
    }
    first = last;
  }
  selection[kWeights] = std::move(weights);
  return selection;
}

void Screen::fill(Restriction& restriction) const {
  auto& blocks = restriction.saddle.blocks;
  blocks.resize(whole_.n_classes());
  team_.run(whole_.n_classes(), static_cast<double>(whole_.bytes()) / 10, [&](Index l, int) {
    blocks[l] = sketch_->block(l, restriction.samples[l], restriction.sources[l]);
  });
}

BothSides<Vector> Screen::metric(const Saddle& part, const Selection& selection) const {
  BothSides<Vector> scales{gather(metric_[kWeights], selection[kWeights]),
                           gather(metric_[kDuals], selection[kDuals])};
  const Vector by_slot = [&] {
    Vector balances;
    for (Index l = 0; l < part.n_classes(); ++l)
      balances.resize(part.slot_starts[l + 1], balances_[l]);
    return balances;
  }();
  for (Index l = 0; l < part.n_classes(); ++l) {
    for (double& scale : part.box[kWeights].part(scales[kWeights], l)) scale *= balances_[l];
  }
  for (Index r = 0; r < ssize(part.own); ++r)
    scales[kDuals][r] *= 2 / (by_slot[part.own[r]] + by_slot[part.rival[r]]);
  return scales;
}

void Screen::rebalance(const Saddle& part, const BothSides<Vector>& metric, const Point& from,
                       const Point& to) {
  const auto travel = [&](Side side, Index i) {
    return square(to.value[side][i] - from.value[side][i]) / metric[side][i];
  };
  Vector by_slot(part.slot_starts.back());
  for (Index r = 0; r < ssize(part.own); ++r) {
    for (const Index slot : {part.own[r], part.rival[r]}) by_slot[slot] += travel(kDuals, r) / 2;
  }
  BothSides<Vector> travels{Vector(part.n_classes()), Vector(part.n_classes())};
  for (Index l = 0; l < part.n_classes(); ++l) {
    for (Index i = part.box[kWeights].starts[l]; i < part.box[kWeights].starts[l + 1]; ++i)
      travels[kWeights][l] += travel(kWeights, i);
    travels[kDuals][l] = std::reduce(by_slot.begin() + part.slot_starts[l],
                                     by_slot.begin() + part.slot_starts[l + 1]);
  }
  BothSides<double> mean;
  for (const Side side : kSides)
    mean[side] = knob("POOL", 0.01) * std::reduce(travels[side].begin(), travels[side].end()) /
                 part.n_classes();
  if (mean[0] == 0 || mean[1] == 0) return;
  const double most = knob("CLAMP", 4);
  for (Index l = 0; l < part.n_classes(); ++l) {
    if (travels[kDuals][l] == 0 && travels[kWeights][l] < 1e-6 * mean[0]) {
      TRACE(" -");
      continue;
    }
    const double ratio =
        (travels[kWeights][l] + mean[kWeights]) / (travels[kDuals][l] + mean[kDuals]);
    balances_[l] *=
        std::clamp(std::pow(knob("BIAS", 1) * ratio, knob("SMOOTH", 0.5) / 2), 1 / most, most);
    if (l < 20) TRACE(" %.0f", balances_[l]);
  }
  TRACE("\n");
}

void Screen::run(Point& point, double tolerance, Report::Counts& counts) {
  double spent = 0;
  double anchored_gap = 1;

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
      const Restriction core(whole_, point, this->core(point, regret, false));
      const double direct = 15 * (NormalEquations::operations(core.saddle) / 25 + 2e4);
      TRACE("   core %ld x %ld predicted %.1f ms, spent %.1f ms\n", core.saddle.box[kDuals].size(),
            core.saddle.box[kWeights].size(), direct / 1e6, spent / 1e6);
      done = spent > knob("RENT", 0.5) * direct;
    }
    if (done) return;
    if (gap < anchored_gap * knob("ANCHOR", 0.001)) {
      problem_.evaluate(point, team_);
      anchored_gap = gap;

      TRACE("   anchor at %.2g\n", gap);
      continue;
    }

    Vector pull = point.pull[kDuals];
    if (gap < knob("BGAP", 0)) {
      const Vector mass = masses(point);
      const double light = knob("LIGHT", 0.1) * 2 * problem_.budget() / whole_.n_classes();
      const double bonus =
          std::min(knob("BMAX", 0.05), knob("BONUS", 10) * gap) * scale / problem_.budget();
      Vector by_slot;
      for (Index l = 0; l < whole_.n_classes(); ++l)
        by_slot.resize(whole_.slot_starts[l + 1],
                       mass[l] < light ? bonus * (1 - mass[l] / light) : 0);
      for (Index r = 0; r < ssize(pull); ++r)
        point.pull[kDuals][r] += std::max(by_slot[whole_.own[r]], by_slot[whole_.rival[r]]);
    }
    const Selection selection = select(point, regret);
    Restriction part(whole_, point, selection);
    point.pull[kDuals] = std::move(pull);
    fill(part);
    TRACE("%.1f ms gap %.2g rows %ld weights %ld bytes %ld", clock.seconds() * 1e3, gap,
          ssize(selection[kDuals]), ssize(selection[kWeights]), part.saddle.bytes());
    const Report::Counts before = counts;
    const BothSides<Vector> scales = metric(part.saddle, selection);
    const Point from = part.point;
    run_pdhg(part.saddle, scales, knob("DROP", 0.3) * regret.total,
             std::max<Index>(knob("FIRST", 10), knob("GROW", 0.5) * taken), steps_, part.point,
             counts, team_);
    rebalance(part.saddle, scales, from, part.point);
    for (const Side side : kSides) {
      Vector value = point.value[side];
      scatter(part.point.value[side], selection[side], value);
      counts.screen_bytes += whole_.move(side, value, point, team_);
    }

    const Index n_steps = counts.screen_steps - before.screen_steps;
    taken += n_steps;
    spent += 0.06 * (counts.screen_bytes - before.screen_bytes) +
             n_steps * (5.0 * (selection[0].size() + selection[1].size()) +
                        5.0 * part.saddle.slot_starts.back()) +
             30.0 * (whole_.box[0].size() + whole_.box[1].size());
  }
}

}  // namespace lindep
