#include "lp/refine/step_guard.hpp"

#include <cmath>

namespace lindep {

Selection StepGuard::limit(const InteriorPoint& method, const Selection& working_set,
                           InteriorPoint::Step& step) {
  const auto& tuning = kTuning.guard;
  Selection joining;
  if (finished_) return joining;
  const Selection selection = positions_in(guarded_, working_set);
  finished_ = std::ranges::min(step.length) > tuning.long_step;
  for (const Side mover : kSides) {
    const Side side = other(mover);
    // Measured from the last point seen, since variables that join the working set move it too.
    Vector change(seen_.value[mover].size());
    for (Index i = 0; i < ssize(selection[mover]); ++i) {
      const Index at = selection[mover][i];
      change[at] = method.subproblem().point.value[mover][i] +
                   step.length[mover] * step.pairs.slack[mover][i] - seen_.value[mover][at];
    }
    Vector shift(quantized_.box[side].size());
    quantized_.update_gradient(mover, change, shift, team_);
    Vector multiplier_shift = step.multiplier[side];
    for (double& multiplier : multiplier_shift) multiplier *= step.length[mover];

    std::vector<Threat> found =
        threats(side, selection[side], method.multipliers()[side], shift, multiplier_shift);
    std::ranges::sort(found, std::greater());
    finished_ = finished_ && found.empty();
    // A variable whose reduced cost already has the wrong sign gains nothing from a shorter step.
    const auto worst = std::ranges::find_if(
        found, [](const Threat& threat) { return std::isfinite(threat.first); });
    const double share = worst == found.end() ? 1 : std::min(1.0, tuning.allowed / worst->first);
    step.length[mover] *= share;
    add_scaled(share, change.data(), seen_.value[mover].data(), ssize(change));
    add_scaled(share, shift.data(), seen_.gradient[side].data(), ssize(shift));

    if (found.empty() || found.front().first < tuning.trigger) continue;
    found.resize(std::min(found.size(),
                          selection[side].size() / tuning.growth_divisor + tuning.growth_count));
    for (const auto& [threat, variable] : found) {
      if (threat > tuning.joining) joining[side].push_back(guarded_[side][variable]);
    }
    std::ranges::sort(joining[side]);
  }
  return joining;
}

std::vector<StepGuard::Threat> StepGuard::threats(Side side, const Indices& in_working_set,
                                                  const Vector& multipliers, const Vector& shift,
                                                  const Vector& multiplier_shift) const {
  const Box& box = quantized_.box[side];
  std::vector<Threat> found;
  auto next_in_working_set = in_working_set.begin();
  for (Index g = 0; g < box.n_groups(); ++g) {
    for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
      const double away =
          std::copysign(1.0, 2 * seen_.value[side][i] - box.lower[i] - box.upper[i]);
      const double reduced_cost = away * (seen_.gradient[side][i] - multipliers[g]);
      const double loss = away * (multiplier_shift[g] - shift[i]);
      if (reduced_cost >= 0 && loss <= kTuning.guard.tolerated_loss * reduced_cost) continue;
      while (next_in_working_set != in_working_set.end() && *next_in_working_set < i)
        ++next_in_working_set;
      if ((next_in_working_set != in_working_set.end() && *next_in_working_set == i) ||
          box.lower[i] == box.upper[i])
        continue;
      found.emplace_back(reduced_cost > 0 ? loss / reduced_cost : HUGE_VAL, i);
    }
  }
  return found;
}

}  // namespace lindep
