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

ErrorRule ErrorRule::of(const TrainingScores& scores, const Outcomes& plain,
                        const FusionOptions& options, Team& team) {
  const Positions labels = plain.labels;
  const Vector costs = tempered_costs(labels, plain.costs, plain.n_classes());
  const Vector priors = log_priors(labels, costs, plain.n_classes());
  const auto n_rivals = static_cast<double>(scores.shape().n_classes - 1);
  const Index n_weights = scores.shape().n_classes * scores.shape().n_sources;
  const Vector ones(n_weights, 1.0);
  const Vector summed = scores.weighted_sums(std::array{Values(ones)}, team).front();
  const double weights_per_row =
      static_cast<double>(std::max<Index>(n_weights, 1)) / effective_size(costs);
  const double temperature =
      fit_temperature(ClassScores::by_class(summed, ssize(labels)), {labels, costs, priors});
  const double crowding = std::sqrt(weights_per_row);
  const double freedom = defaults::kDeviationByRows / crowding +
                         (rule("freedom by dependence") ? std::max(temperature - 1, 0.0) : 0) +
                         (rule("freedom by width") ? std::clamp(crowding - 1, 0.0, 1.0) : 0);

  const double least = std::clamp(weights_per_row, defaults::kLeastNu, std::min(n_rivals / 2, 1.0));
  const auto nu_for = [&](Values sums) {
    return std::clamp(defaults::kNuHeadroom * nu_of_zero_margin(sums, labels, costs), least,
                      n_rivals / defaults::kNuHeadroom);
  };
  const bool is_nu_given =
      std::ranges::all_of(options.path, [](auto own) { return own.nu.has_value(); });
  const double most =
      std::clamp(static_cast<double>(scores.shape().n_sources) / defaults::kFeaturesPerDeviation,
                 defaults::kMostDeviation, 4 * defaults::kMostDeviation);
  Setting setting{nu_for(summed), std::min(freedom, most)};
  if (options.path.size() == 1)
    setting.max_deviation = options.path[0].max_deviation.value_or(setting.max_deviation);
  if (!is_nu_given && setting.nu > least && !team.out_of_time() && rule("nu from a first LP"))
    setting.nu = std::min(
        setting.nu,
        nu_for(solve_path(scores, labels, costs, {&setting, 1}, 1e-2, {}, team).front().scores));
  return {setting, costs, summed};
}

}  // namespace lindep
