#include "fit/densities/error_rule.hpp"

#include <cmath>

#include "fit/defaults.hpp"

namespace lindep {
namespace {

// `sums` are classes by samples.
double nu_of_zero_margin(Values sums, Positions labels, Values costs) {
  const Index n = ssize(labels);
  std::vector<std::pair<float, float>> pairs;  // Each margin, and its cost.
  pairs.reserve(sums.size());
  for (Index l = 0; l < ssize(sums) / n; ++l) {
    for (Index j = 0; j < n; ++j) {
      if (l != labels[j]) pairs.emplace_back(sums[labels[j] * n + j] - sums[l * n + j], costs[j]);
    }
  }
  std::ranges::sort(pairs);
  double total = 0;
  double mass = 0;
  for (const auto& [margin, cost] : pairs) {
    total += margin * cost;
    if (total > 0) break;
    mass += cost;
  }
  return mass / std::reduce(costs.begin(), costs.end());
}

}  // namespace

Setting setting_by_errors(const TrainingScores& scores, Values summed, const Outcomes& outcomes,
                          FusionOptions::Choice asked, Team& team) {
  const auto [labels, costs, log_priors] = outcomes;
  const auto n_rivals = static_cast<double>(scores.shape().n_classes - 1);
  const Index n_weights = scores.shape().n_classes * scores.shape().n_sources;
  const double weights_per_row =
      static_cast<double>(std::max<Index>(n_weights, 1)) / effective_size(costs);
  const double temperature =
      fit_temperature(ClassScores::by_class(summed, ssize(labels)), outcomes);
  const double crowding = std::sqrt(weights_per_row);
  const double freedom = defaults::kDeviationByRows / crowding + std::max(temperature - 1, 0.0) +
                         std::clamp(crowding - 1, 0.0, 1.0);
  const double most =
      std::clamp(static_cast<double>(scores.shape().n_sources) / defaults::kFeaturesPerDeviation,
                 defaults::kMostDeviation, defaults::kMostFeatureDeviation);

  const double least = std::clamp(weights_per_row, defaults::kLeastNu, std::min(n_rivals / 2, 1.0));
  const auto nu_for = [&](Values sums) {
    return std::clamp(
        defaults::kNuHeadroom * nu_of_zero_margin(sums, outcomes.labels, outcomes.costs), least,
        defaults::kMostNu * n_rivals);
  };
  Setting setting{asked.nu ? *asked.nu : nu_for(summed),
                  asked.max_deviation.value_or(std::min(freedom, most))};
  if (asked.nu || setting.nu == least || team.out_of_time()) return setting;
  setting.nu = std::min(
      setting.nu,
      nu_for(solve_path(scores, labels, costs, {&setting, 1}, 1e-2, {}, team).front().scores));
  return setting;
}

}  // namespace lindep
