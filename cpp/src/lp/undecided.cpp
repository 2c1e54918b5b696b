#include "lp/undecided.hpp"

#include <cmath>

#include "numeric/quantile.hpp"
#include "numeric/simd.hpp"

namespace lindep {

Indices undecided(Side side, const Saddle& saddle, const Point& point, const Regret& regret,
                  Values sensitivity, Allowance allowance, Team& team) {
  const Box& box = saddle.box[side];
  const Vector& value = point.value[side];
  // Minus the distance from the price for a settled variable, 0 for the others; and a move's cost.
  Vector nearness(box.size());
  Vector cost(box.size());
  std::vector<std::array<double, 2>> least(box.n_groups());  // At the lower and the upper limit.
  team.run(box.n_groups(), 40 * static_cast<double>(box.size()), [&](Index g, int) {
    const double price = regret.best[side].prices[g];
    std::array<Vector, 2> settled{Vector(box.size(g) + 1), Vector(box.size(g) + 1)};
    std::array<Index, 2> n_settled{};
    for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
      const double excess = point.pull[side][i] - price;
      const double range = box.upper[i] - box.lower[i];
      const bool low = (value[i] <= box.lower[i] + allowance.near * range) & (excess <= 0);
      const bool high = (value[i] >= box.upper[i] - allowance.near * range) & (excess >= 0);
      nearness[i] = -std::abs(excess) * static_cast<double>(low | high);
      cost[i] = -nearness[i] * range;
      if (!sensitivity.empty()) nearness[i] /= sensitivity[i];
      settled[0][n_settled[0]] = settled[1][n_settled[1]] = nearness[i];
      n_settled[0] += static_cast<Index>(low);
      n_settled[1] += static_cast<Index>(high);
    }
    const auto n_unsettled = static_cast<double>(box.size(g) - n_settled[0] - n_settled[1]);
    const Vector ones(box.size(g), 1.0);
    for (const int limit : {0, 1}) {
      if (n_settled[limit] == 0) continue;
      least[g][limit] = upper_quantile(Values(settled[limit]).first(n_settled[limit]), ones,
                                       allowance.share * n_unsettled + allowance.count);
    }
  });
  const double affordable =
      allowance.regrets == 0 ? 0 : upper_quantile(nearness, cost, allowance.regrets * regret.total);

  Indices chosen(box.size() + 1);
  Index n = 0;
  for (Index g = 0; g < box.n_groups(); ++g) {
    for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
      chosen[n] = static_cast<std::int32_t>(i);
      const double threshold =
          std::min(affordable, least[g][2 * value[i] > box.lower[i] + box.upper[i] ? 1 : 0]);
      n += static_cast<Index>((nearness[i] >= threshold) & (box.lower[i] < box.upper[i]));
    }
  }
  chosen.resize(n);
  return chosen;
}

}  // namespace lindep
