#include "fusion/defaults.hpp"

#include <algorithm>
#include <cmath>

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

}  // namespace lindep
