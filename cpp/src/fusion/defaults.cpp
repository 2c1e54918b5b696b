#include "fusion/defaults.hpp"

#include <cmath>

#include "sources/density/bandwidth.hpp"

namespace lindep {

namespace {

double median_class_size(const Samples& samples) {
  Vector sizes(samples.n_classes);
  for (const Index label : samples.labels) ++sizes[label];
  std::erase(sizes, 0);
  std::ranges::sort(sizes);
  return (sizes[sizes.size() / 2] + sizes[(sizes.size() - 1) / 2]) / 2;
}

}  // namespace

// Equal weights are hard to beat with few rows, so their freedom grows with the evidence. This
// matches a choice by cross-validation, without the folds.
Setting ClassifierDefaults::setting(const Samples& samples) {
  const double median = median_class_size(samples);
  // With few classes, freer weights would collapse onto few sources.
  const double limit = std::min(static_cast<double>(samples.n_classes - 1) / 2, 2.0);
  return {kPaperSetting.nu, std::min(std::sqrt(median) / 12, limit)};
}

// The source weights have done most of the work, so the LP gets a third of that freedom. It gets
// none with two classes, whose weights act only by their sum, and none while a class has few rows
// for its many rivals.
Setting BlendDefaults::setting(const Samples& samples) {
  const auto n_classes = static_cast<double>(samples.n_classes);
  const double median = median_class_size(samples);
  const bool has_room = n_classes > 2 && median >= std::max(10.0, n_classes / 2);
  return {n_classes > 2 ? 1 : kPaperSetting.nu,
          has_room ? std::min(std::sqrt(median) / 36, 0.6) : 0};
}

FeatureDefaults::FeatureDefaults(const Columns& columns) : widening_(automatic_widening(columns)) {}

// 0 while a class has as many rows as there are features, and 1 from four features per row. Wide
// data gain from more shrinkage and freer weights; few features would collapse onto one or two.
double FeatureDefaults::wideness() const { return std::min(widening_ - 1, 1.0); }

// nu falls with the share of the rows outside the largest class: once all of those fit inside the
// margin, the LP does best by ignoring them.
Setting FeatureDefaults::setting(Values log_priors) const {
  const auto n_classes = static_cast<double>(log_priors.size());
  const double others = (n_classes - std::exp(std::ranges::max(log_priors))) / (n_classes - 1);
  return {kPaperSetting.nu * std::max(others, 0.1), kPaperSetting.max_deviation + wideness()};
}

DensityOptions FeatureDefaults::resolved(DensityOptions options) const {
  if (!options.shrinkage) options.shrinkage = 0.5 + 2.5 * wideness();
  return options;
}

}  // namespace lindep
