#include "lp/problem/working_set.hpp"

#include <cmath>

#include "numeric/quantile.hpp"

namespace lindep {

double rough_upper_quantile(const Vector& keys, const Vector& masses, double mass) {
  const Index stride = ssize(keys) / kTuning.working_set.quantile_keys;
  if (stride < 2) return upper_quantile(keys, masses, mass);
  Indices drawn(keys.size() / stride);  // The offsets vary, since the keys may have a period.
  for (Index i = 0; i < ssize(drawn); ++i)
    drawn[i] = static_cast<std::int32_t>(i * stride + (i * 2654435761 >> 16) % stride);
  return upper_quantile(gather(keys, drawn), gather(masses, drawn),
                        mass / static_cast<double>(stride));
}

// Which bound a variable is at has no pattern, so the loops here count and do not branch.
Indices choose_working_set(Side side, const Saddle& saddle, const Point& point,
                           const DualityGap& gap, Values sensitivities, const WorkingSetRule& rule,
                           Team& team) {
  const Box& box = saddle.box[side];
  const Vector& value = point.value[side];
  const Vector& gradient = point.gradient[side];
  const Vector& multipliers = gap.best[side].multipliers;
  Vector nearness(box.size());  // Minus the size of the reduced cost; 0 if it is free.
  Vector cost(box.size());
  std::vector<std::array<double, 2>> least(box.n_groups());  // At the lower and the upper bound.
  team.run(box.n_groups(), 40 * static_cast<double>(box.size()), [&](Index g, int) {
    std::array<Vector, 2> at_bound{Vector(box.size(g) + 1), Vector(box.size(g) + 1)};
    std::array<Index, 2> n_at_bound{};
    for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
      const double reduced_cost = gradient[i] - multipliers[g];
      const double range = box.upper[i] - box.lower[i];
      const double slack = rule.slack * range;
      const Index low = Index{value[i] <= box.lower[i] + slack} * Index{reduced_cost <= 0};
      const Index high =
          Index{value[i] >= box.upper[i] - slack} * Index{reduced_cost >= 0} * (1 - low);
      const double distance = std::abs(reduced_cost) * static_cast<double>(low + high);
      cost[i] = distance * range;
      nearness[i] = sensitivities.empty() ? -distance : -distance / sensitivities[i];
      at_bound[0][n_at_bound[0]] = at_bound[1][n_at_bound[1]] = nearness[i];
      n_at_bound[0] += low * Index{range > 0};
      n_at_bound[1] += high * Index{range > 0};
    }
    const auto n_free = static_cast<double>(box.size(g) - n_at_bound[0] - n_at_bound[1]);
    const Vector ones(box.size(g), 1.0);
    for (const int bound : {0, 1}) {
      if (n_at_bound[bound] == 0) continue;
      least[g][bound] = upper_quantile(Values(at_bound[bound]).first(n_at_bound[bound]), ones,
                                       rule.share * n_free + rule.count);
    }
  });
  const double affordable = rough_upper_quantile(nearness, cost, rule.gaps * gap.total);

  Indices chosen(box.size() + 1);
  Index n = 0;
  for (Index g = 0; g < box.n_groups(); ++g) {
    for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
      chosen[n] = static_cast<std::int32_t>(i);
      const double threshold =
          std::min(affordable, least[g][Index{2 * value[i] > box.lower[i] + box.upper[i]}]);
      n += Index{nearness[i] >= threshold} * Index{box.lower[i] < box.upper[i]};
    }
  }
  return {chosen.begin(), chosen.begin() + n};
}

}  // namespace lindep
