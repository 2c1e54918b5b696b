#include "fit/fusion/importance.hpp"

#include <numeric>

namespace lindep {
namespace {

// The header's coefficients c, with a padded line for each line of the tensor. A group's line is
// the sum of its samples'.
Vector contrast_coefficients(const Scores::Shape& shape, const Samples& samples,
                             const Vector& costs) {
  Vector totals(shape.n_classes);
  for (Index j = 0; j < shape.n_samples; ++j) totals[samples.labels[j]] += costs[j];
  const auto n_present =
      static_cast<double>(std::ranges::count_if(totals, [](double total) { return total > 0; }));
  Vector coefficients(shape.n_lines() * shape.width());
  for (Index j = 0; j < shape.n_samples; ++j) {
    if (costs[j] == 0) continue;
    const Index label = samples.labels[j];
    for (Index l = 0; l < shape.n_classes; ++l) {
      if (totals[l] == 0) continue;
      const double c = ((l == label ? 1 : 0) - 1 / n_present) * costs[j] / totals[label];
      coefficients[j * shape.width() + l] = c;
      if (shape.n_groups > 0)
        coefficients[(shape.n_samples + shape.group[j]) * shape.width() + l] += c;
    }
  }
  return coefficients;
}

}  // namespace

Vector class_contrasts(const Scores& scores, const Samples& samples, const Vector& costs,
                       Team& team) {
  const Scores::Shape& shape = scores.shape();
  const Vector coefficients = contrast_coefficients(shape, samples, costs);
  const Vector no_weights(shape.n_classes * shape.n_sources);
  Vector contrasts(no_weights.size());
  Indices sources(shape.n_sources);
  std::iota(sources.begin(), sources.end(), 0);
  std::vector<Vector> scratch(team.size());
  std::vector<Vector> unwanted(team.size());
  const double operations = static_cast<double>(ssize(contrasts) * shape.n_samples);
  const auto contrast = [&](Index begin, Index end, int worker) {
    unwanted[worker].resize(coefficients.size());
    const Scores::Product product{.weights = &no_weights[begin],
                                  .gradient = &contrasts[begin],
                                  .class_stride = shape.n_sources,
                                  .coefficients = coefficients.data(),
                                  .scores = unwanted[worker].data(),
                                  .wants_scores = false};
    scores.multiply(Positions(sources).subspan(begin, end - begin), {&product, 1}, scratch[worker]);
  };
  team.run_blocks(shape.n_sources, scores.block_size(), operations, contrast);
  return contrasts;
}

Vector importances(const Vector& contrasts, const Vector& weights, Index n_classes) {
  const Index n_sources = ssize(contrasts) / n_classes;
  Vector shares(n_sources);
  for (Index l = 0; l < n_classes; ++l) {
    for (Index k = 0; k < n_sources; ++k)
      shares[k] += weights[l * n_sources + k] * contrasts[l * n_sources + k];
  }
  double total = 0;
  for (double& share : shares) total += share = std::max(share, 0.0);
  for (double& share : shares) share /= total > 0 ? total : 1;
  return shares;
}

}  // namespace lindep
