#include "fit/densities/feature_calibration.hpp"

#include <array>
#include <cmath>

#include "fit/defaults.hpp"

namespace lindep {
namespace {

// Samples by classes, less each sample's mean and with unit spread. `centres` takes off each
// class's mean too, which logarithms of posteriors do not need.
struct StandardScores {
  StandardScores(Values scores, Values costs, bool centres = true)
      : means(scores.size() / costs.size()) {
    const Index n = ssize(costs);
    const Index n_classes = ssize(means);
    const double mass = std::reduce(costs.begin(), costs.end());
    for (Index l = 0; centres && l < n_classes; ++l)
      means[l] = std::inner_product(costs.begin(), costs.end(), &scores[l * n], 0.0) / mass;
    values.resize(scores.size());
    for (Index j = 0; j < n; ++j) {
      const std::span row(&values[j * n_classes], n_classes);
      for (Index l = 0; l < n_classes; ++l) row[l] = scores[l * n + j] - means[l];
      const double mean = std::reduce(row.begin(), row.end()) / static_cast<double>(n_classes);
      for (double& value : row) spread += costs[j] * square(value -= mean);
    }
    spread = std::sqrt(spread / mass / static_cast<double>(n_classes));
    for (double& value : values) value = varies() ? value / spread : 0;
  }

  [[nodiscard]] bool varies() const { return spread > 1e-12; }

  Vector means;
  Vector values;
  double spread = 0;
};

}  // namespace

double offset_precision(const Outcomes& outcomes, Index n_weights) {
  const double n = effective_size(outcomes.costs);
  return defaults::kFeatureOffsetPrecision *
         std::clamp(static_cast<double>(n_weights) / n, 0.005, 1.0) *
         std::min(n / static_cast<double>(outcomes.n_classes()), 100.0);
}

void calibrate_features(Values fused, Values summed, const Outcomes& outcomes, Index n_weights,
                        double trust, bool with_offsets, Fusion& fusion, Team& team) {
  const double freedom = static_cast<double>(n_weights) / effective_size(outcomes.costs);
  const auto fit = [&](const StandardScores& scores, WeightPrior prior) {
    return fit_log_loss(ClassScores::by_row(scores.values, fusion.n_classes), outcomes, prior,
                        offset_precision(outcomes, n_weights), team);
  };
  const StandardScores scores(fused, outcomes.costs, fusion.link != Link::log);
  if (!scores.varies()) return;
  const double of_fused =
      with_offsets
          ? std::max(fit(scores, {}).weights[0], 1e-3)
          : scores.spread /
                fit_temperature(ClassScores::by_class(fused, ssize(outcomes.costs)), outcomes);

  double sharpness = of_fused;
  const StandardScores plain(summed, outcomes.costs);
  const double of_sum = plain.varies() ? fit(plain, {}).weights[0] : 0;
  if (freedom > 0.01 && rule("discounted sharpness")) {
    const double discounted = std::max(std::pow(of_fused, trust) * std::pow(of_sum, 1 - trust),
                                       std::min(of_fused, defaults::kSpreadAtChance));
    sharpness *= std::pow(discounted / of_fused, std::min(freedom, 1.0));
  }
  fusion.temperature = scores.spread / sharpness;
  if (of_sum > 0) fusion.fallback.weights = {fusion.temperature * of_sum / plain.spread};
  if (!with_offsets) return;
  fusion.offsets = fit(scores, {sharpness, HUGE_VAL}).offsets;
  for (Index l = 0; l < fusion.n_classes; ++l)
    fusion.offsets[l] -= scores.means[l] / fusion.temperature;
}

}  // namespace lindep
