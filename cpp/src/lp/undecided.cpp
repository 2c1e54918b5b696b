#include "lp/undecided.hpp"

#include <cmath>

#include "numeric/quantile.hpp"

namespace lindep {

// Which limit a variable is at has no pattern, so the loops here count and do not branch.
Indices undecided(Side side, const Saddle& saddle, const Point& point, const Regret& regret,
                  Values sensitivities, const Allowance& allowance, Team& team) {
  const Box& box = saddle.box[side];
  const Vector& value = point.value[side];
  const Vector& pull = point.pull[side];
  const Vector& prices = regret.best[side].prices;
  Vector nearness(box.size());  // Minus the distance from the price, or 0 for the unsettled.
  Vector cost(box.size());
  std::vector<std::array<double, 2>> least(box.n_groups());  // At the lower and the upper limit.
  team.run(box.n_groups(), 40 * static_cast<double>(box.size()), [&](Index g, int) {
    std::array<Vector, 2> settled{Vector(box.size(g) + 1), Vector(box.size(g) + 1)};
    std::array<Index, 2> n_settled{};
    for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
      const double excess = pull[i] - prices[g];
      const double range = box.upper[i] - box.lower[i];
      const double slack = allowance.slack * range;
      const Index low = Index{value[i] <= box.lower[i] + slack} * Index{excess <= 0};
      const Index high = Index{value[i] >= box.upper[i] - slack} * Index{excess >= 0} * (1 - low);
      const double distance = std::abs(excess) * static_cast<double>(low + high);
      cost[i] = distance * range;
      nearness[i] = sensitivities.empty() ? -distance : -distance / sensitivities[i];
      settled[0][n_settled[0]] = settled[1][n_settled[1]] = nearness[i];
      n_settled[0] += low * Index{range > 0};
      n_settled[1] += high * Index{range > 0};
    }
    const auto n_unsettled = static_cast<double>(box.size(g) - n_settled[0] - n_settled[1]);
    const Vector ones(box.size(g), 1.0);
    for (const int limit : {0, 1}) {
      if (n_settled[limit] == 0) continue;
      least[g][limit] = upper_quantile(Values(settled[limit]).first(n_settled[limit]), ones,
                                       allowance.share * n_unsettled + allowance.count);
    }
  });
  const double affordable = upper_quantile(nearness, cost, allowance.regrets * regret.total);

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
