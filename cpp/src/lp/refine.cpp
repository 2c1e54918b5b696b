#include "lp/refine.hpp"

#include <cmath>
#include <numeric>

#include "lp/interior_point.hpp"
#include "lp/knob.hpp"

namespace lindep {
namespace {

constexpr Index kMaxSteps = 150;

// Follows the pulls on the frozen variables, through the sketch.
class Watch {
 public:
  Watch(const Saddle& sketch, const Point& start, Team& team)
      : sketch_(sketch), seen_(start), team_(team) {}

  // Shortens `step` so that no frozen variable's pull crosses its price, and returns those at risk.
  Selection guard(const InteriorPoint& method, const Selection& selection,
                  InteriorPoint::Step& step) {
    Selection threatened;
    if (calm_) return threatened;
    double worst = 0;
    for (const Side mover : kSides) {
      const Side side = other(mover);
      const Indices& chosen = selection[mover];
      const Vector& now = method.core().point.value[mover];
      // Measured from the last point seen, since entering variables move the point too.
      Vector change(seen_.value[mover].size());
      for (Index i = 0; i < ssize(chosen); ++i)
        change[chosen[i]] =
            now[i] + step.length[mover] * step.pairs.room[mover][i] - seen_.value[mover][chosen[i]];
      Vector shift(sketch_.box[side].size());
      sketch_.push(mover, change, shift, team_);
      Vector price_shift = step.price[side];
      for (double& price : price_shift) price *= step.length[mover];

      const double threat = find_threats(side, selection[side], method.prices()[side], shift,
                                         price_shift, threatened[side]);
      const double share = std::min(1.0, knob("GUARD", 0.9) / threat);
      step.length[mover] *= share;
      add_scaled(share, change.data(), seen_.value[mover].data(), ssize(change));
      add_scaled(share, shift.data(), seen_.pull[side].data(), ssize(shift));
      worst = std::max(worst, threat);
      TRACE(" threat %.2g +%ld", threat, ssize(threatened[side]));
    }
    calm_ = threatened[kWeights].empty() && threatened[kDuals].empty() &&
            worst < knob("CALM", 0.15) && std::ranges::min(step.length) > 0.5;
    return threatened;
  }

 private:
  // A variable's threat is the share of its distance from the price that the step would use up.
  double find_threats(Side side, const Indices& chosen, const Vector& prices, const Vector& shift,
                      const Vector& price_shift, Indices& threatened) const {
    const Box& box = sketch_.box[side];
    const double risky = knob("RISKY", 0.4);
    std::vector<std::pair<double, std::int32_t>> risks;
    double worst = 0;
    auto next_chosen = chosen.begin();
    for (Index g = 0; g < box.n_groups(); ++g) {
      for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
        const double away = 2 * seen_.value[side][i] > box.lower[i] + box.upper[i] ? 1 : -1;
        const double distance = away * (seen_.pull[side][i] - prices[g]);
        const double loss = away * (price_shift[g] - shift[i]);
        if (distance >= 0 && loss <= 0.04 * distance) continue;
        next_chosen = std::lower_bound(next_chosen, chosen.end(), i);
        if ((next_chosen != chosen.end() && *next_chosen == i) || box.lower[i] == box.upper[i])
          continue;
        const double threat = distance > 0 ? loss / distance : HUGE_VAL;
        if (distance > 0) worst = std::max(worst, threat);
        if (threat > risky) risks.emplace_back(-threat, i);
      }
    }
    if (std::ranges::min(risks.empty() ? decltype(risks){{0, 0}} : risks).first >
        -knob("TRIGGER", 0.7))
      return worst;
    const auto room = static_cast<Index>(knob("ROOM", 0.3) * chosen.size()) + 50;
    if (ssize(risks) > room) {
      std::ranges::nth_element(risks, risks.begin() + room);
      risks.resize(room);
    }
    for (const auto& risk : risks) threatened.push_back(risk.second);
    std::ranges::sort(threatened);
    return worst;
  }

  const Saddle& sketch_;
  Point seen_;
  Team& team_;

  bool calm_ = false;
};

// A class on which no dual pulls stays where it is, unless it has a row in the core.
void free_touched_classes(const Saddle& whole, const Point& start, Selection& selection) {
  std::vector<bool> touched(whole.n_classes());
  for (const Index r : selection[kDuals])
    touched[whole.class_of(whole.own[r])] = touched[whole.class_of(whole.rival[r])] = true;
  const Box& box = whole.box[kWeights];
  Indices weights;
  for (Index l = 0; l < whole.n_classes(); ++l) {
    if (std::ranges::any_of(box.part(start.pull[kWeights], l),
                            [](double pull) { return pull != 0; })) {
      std::copy(std::ranges::lower_bound(selection[kWeights], box.starts[l]),
                std::ranges::lower_bound(selection[kWeights], box.starts[l + 1]),
                std::back_inserter(weights));
    } else if (touched[l]) {
      weights.resize(weights.size() + box.size(l));
      std::iota(weights.end() - box.size(l), weights.end(), box.starts[l]);
    }
  }
  selection[kWeights] = std::move(weights);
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

Refined refine(const Problem& problem, const Saddle& sketch, const Point& start,
               const Regret& regret, Selection selection, double target, Team& team) {
  free_touched_classes(sketch, start, selection);
  const double trust = std::max(regret.total, 100 * target);
  InteriorPoint method(problem.core(start, selection, team),
                       {regret.best[kWeights].prices, regret.best[kDuals].prices}, trust, team);
  Watch watch(sketch, start, team);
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
    TRACE(" compl %.3g lengths %.2f %.2f\n", complementarity, step->length[0], step->length[1]);
    team.announce("refine", std::log(complementarity / trust) / std::log(target / trust));

    if (Selection larger = selection; widen(larger, threatened)) {
      free_touched_classes(sketch, start, larger);
      Selection places = selection;
      for (const Side side : kSides) {
        for (auto& i : places[side])
          i = static_cast<std::int32_t>(std::ranges::lower_bound(larger[side], i) -
                                        larger[side].begin());
      }
      method.grow(problem.core(start, larger, team, &method.core()), places);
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
