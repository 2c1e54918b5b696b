#include "lp/watch.hpp"

#include <cmath>

namespace lindep {
namespace {

constexpr double kCalm = 0.15;    // Once a long step threatens no more than this, the watch ends.
constexpr double kJoining = 0.4;  // Variables threatened this much join the core,
constexpr double kAlarm = 0.7;  // but only when one is threatened this much: growing has its cost.
constexpr double kAllowed = 0.9;  // Steps are shortened to this.

}  // namespace

Selection Watch::guard(const InteriorPoint& method, const Selection& core,
                       InteriorPoint::Step& step) {
  Selection joining;
  if (calm_) return joining;
  const Selection selection = places_in(watched_, core);
  calm_ = std::ranges::min(step.length) > 0.5;
  for (const Side mover : kSides) {
    const Side side = other(mover);
    // Measured from the last point seen, since variables that join the core move it too.
    Vector change(seen_.value[mover].size());
    for (Index i = 0; i < ssize(selection[mover]); ++i) {
      const Index at = selection[mover][i];
      change[at] = method.core().point.value[mover][i] +
                   step.length[mover] * step.pairs.room[mover][i] - seen_.value[mover][at];
    }
    Vector shift(sketch_.box[side].size());
    sketch_.push(mover, change, shift, team_);
    Vector price_shift = step.price[side];
    for (double& price : price_shift) price *= step.length[mover];

    std::vector<Threat> found =
        threats(side, selection[side], method.prices()[side], shift, price_shift);
    std::ranges::sort(found, std::greater());
    calm_ = calm_ && found.empty();
    // A variable that is already on the wrong side cannot be spared by a shorter step.
    const auto worst = std::ranges::find_if(
        found, [](const Threat& threat) { return std::isfinite(threat.first); });
    const double share = worst == found.end() ? 1 : std::min(1.0, kAllowed / worst->first);
    step.length[mover] *= share;
    add_scaled(share, change.data(), seen_.value[mover].data(), ssize(change));
    add_scaled(share, shift.data(), seen_.pull[side].data(), ssize(shift));

    if (found.empty() || found.front().first < kAlarm) continue;
    found.resize(std::min(found.size(), selection[side].size() / 3 + 50));
    for (const auto& [threat, variable] : found) {
      if (threat > kJoining) joining[side].push_back(watched_[side][variable]);
    }
    std::ranges::sort(joining[side]);
  }
  return joining;
}

std::vector<Watch::Threat> Watch::threats(Side side, const Indices& in_core, const Vector& prices,
                                          const Vector& shift, const Vector& price_shift) const {
  const Box& box = sketch_.box[side];
  std::vector<Threat> found;
  auto next_in_core = in_core.begin();
  for (Index g = 0; g < box.n_groups(); ++g) {
    for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
      const double away =
          std::copysign(1.0, 2 * seen_.value[side][i] - box.lower[i] - box.upper[i]);
      const double distance = away * (seen_.pull[side][i] - prices[g]);
      const double loss = away * (price_shift[g] - shift[i]);
      if (distance >= 0 && loss <= kCalm * distance) continue;
      while (next_in_core != in_core.end() && *next_in_core < i) ++next_in_core;
      if ((next_in_core != in_core.end() && *next_in_core == i) || box.lower[i] == box.upper[i])
        continue;
      found.emplace_back(distance > 0 ? loss / distance : HUGE_VAL, i);
    }
  }
  return found;
}

}  // namespace lindep
