#include "fit/held_out.hpp"

#include "fit/defaults.hpp"
#include "fit/fusion/log_loss.hpp"
#include "numeric/moments.hpp"

namespace lindep {
namespace {

// The samples for which `value(row)` is a number.
Samples with_values(const Samples& samples, const auto& value) {
  Indices kept = up_to(samples.size());
  std::erase_if(kept, [&](Index j) { return std::isnan(value(samples.rows[j])); });
  return samples.take(kept);
}

// As many as there are effective rows, up to a limit. With equal weights they are the values.
std::vector<float> quantiles_of(const Vector& values, const Vector& weights) {
  if (values.empty()) return {};
  Indices order = up_to(ssize(values));
  std::ranges::sort(order, {}, [&](Index j) { return values[j]; });
  std::vector<float> quantiles(
      std::min<Index>(std::lround(effective_size(weights)), defaults::kSampledRows / 2));
  const double step =
      std::reduce(weights.begin(), weights.end()) / static_cast<double>(quantiles.size() + 1);
  double passed = 0;
  for (Index i = 0, next = 0; i < ssize(quantiles); ++i) {
    while (next < ssize(order) && passed < step * static_cast<double>(i + 1))
      passed += weights[order[next++]];
    quantiles[i] = static_cast<float>(values[order[next - 1]]);
  }
  return quantiles;
}

}  // namespace

std::vector<float> own_probabilities(Values probabilities, const Samples& samples) {
  const Index n = samples.n_classes;
  const Samples scored = with_values(samples.thinned(4 * defaults::kSampledRows),
                                     [&](Index row) { return probabilities[row * n]; });
  Vector own(scored.size());
  for (Index j = 0; j < scored.size(); ++j)  // Rounding must not drop a row that ties.
    own[j] = probabilities[scored.rows[j] * n + scored.labels[j]] * (1 - 1e-6);
  return quantiles_of(own, scored.weights);
}

void add_strangeness(Values probabilities, Values distances, const Samples& samples,
                     HeldOutQuantiles& quantiles) {
  const Index n = samples.n_classes;
  const auto distance = [&](Index row) { return distances.empty() ? 0 : distances[row]; };
  const Samples scored = with_values(samples, [&](Index row) {
                           return probabilities[row * n] + distance(row);
                         }).thinned(defaults::kPilotRows);
  if (scored.size() == 0) return;
  Vector values(scored.size());
  for (Index j = 0; j < scored.size(); ++j)
    values[j] = HeldOutQuantiles::doubt_of(probabilities.subspan(scored.rows[j] * n, n));
  std::tie(quantiles.usual_doubt, quantiles.doubt_deviation) = mean_and_deviation(values);
  // Where the model is sure of every row, it must still be much less so to look strange.
  quantiles.doubt_deviation = std::max(quantiles.doubt_deviation, 0.3);
  for (Index j = 0; const Index row : scored.rows)
    values[j++] = quantiles.strangeness_of(probabilities.subspan(row * n, n), distance(row));
  quantiles.strangeness = quantiles_of(values, scored.weights);
}

}  // namespace lindep
