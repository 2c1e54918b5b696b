#include "lp/metric.hpp"

#include <cmath>
#include <numeric>

#include "numeric/dense.hpp"

namespace lindep {
namespace {

constexpr double kLeastSensitivity = 0.1;
constexpr double kLeastRange = 1e-12;  // For the duals of rows that cost nothing.
constexpr double kPooling = 0.01;      // Of the mean travel, added to each class's.
constexpr double kLargestShift = 4;    // Of a balance, in one round.
constexpr double kWidestRatio = 300;   // Between two classes' balances.

}  // namespace

Metric::Metric(const Problem& problem, const Sketch& sketch)
    : problem_(problem), sensitivities_(sketch.spreads()) {
  const Sources& sources = problem.sources();
  const double typical = std::max(
      std::sqrt(dot(sensitivities_, sensitivities_) / static_cast<double>(sensitivities_.size())),
      1e-3 * sources.largest());
  for (double& spread : sensitivities_) spread = spread / typical + kLeastSensitivity;
  first_step_ = 0.1 / (typical * std::sqrt(static_cast<double>(sources.shape().n_sources)));
}

void Metric::reset() {
  // The ratio of the two boxes' diameters.
  balances_.assign(problem_.saddle().n_classes(),
                   std::sqrt(static_cast<double>(sensitivities_.size()) / problem_.budget()));
}

BothSides<Vector> Metric::of(const Saddle& part, const Selection& selection) const {
  const Vector& copies = problem_.sources().copies();
  const Box& weights = part.box[kWeights];
  BothSides<Vector> metric{Vector(weights.size()), part.box[kDuals].upper};
  Vector by_slot;
  for (Index l = 0; l < part.n_classes(); ++l) {
    for (Index i = weights.starts[l]; i < weights.starts[l + 1]; ++i) {
      const Index weight = selection[kWeights][i];
      metric[kWeights][i] =
          balances_[l] * copies[weight - l * ssize(copies)] / sensitivities_[weight];
    }
    by_slot.resize(part.slot_starts[l + 1], balances_[l]);
  }
  for (Index r = 0; r < ssize(part.own); ++r) {
    metric[kDuals][r] = std::max(metric[kDuals][r], kLeastRange) * 2 /
                        (by_slot[part.own[r]] + by_slot[part.rival[r]]);
  }
  return metric;
}

void Metric::rebalance(const Saddle& part, const BothSides<Vector>& metric, const Point& from,
                       const Point& to) {
  const auto travel = [&](Side side, Index i) {
    return square(to.value[side][i] - from.value[side][i]) / metric[side][i];
  };
  Vector by_slot(part.slot_starts.back());
  for (Index r = 0; r < ssize(part.own); ++r) {
    const double half = travel(kDuals, r) / 2;
    by_slot[part.own[r]] += half;
    by_slot[part.rival[r]] += half;
  }
  const Index n_classes = part.n_classes();
  const std::vector<Index>& starts = part.box[kWeights].starts;
  BothSides<Vector> travels{Vector(n_classes), Vector(n_classes)};
  BothSides<double> pooled{};
  for (Index l = 0; l < n_classes; ++l) {
    for (Index i = starts[l]; i < starts[l + 1]; ++i) travels[kWeights][l] += travel(kWeights, i);
    travels[kDuals][l] = std::reduce(by_slot.begin() + part.slot_starts[l],
                                     by_slot.begin() + part.slot_starts[l + 1]);
    for (const Side side : kSides)
      pooled[side] += kPooling * travels[side][l] / static_cast<double>(n_classes);
  }
  if (pooled[kWeights] == 0 || pooled[kDuals] == 0) return;

  const double ceiling = kWidestRatio * std::ranges::min(balances_);
  for (Index l = 0; l < n_classes; ++l) {
    if (travels[kDuals][l] == 0) continue;
    // The square root of the ratio would even out the travels; this goes half of that way.
    const double ratio =
        (travels[kWeights][l] + pooled[kWeights]) / (travels[kDuals][l] + pooled[kDuals]);
    balances_[l] = std::min(ceiling, balances_[l] * std::clamp(std::pow(ratio, 0.25),
                                                               1 / kLargestShift, kLargestShift));
  }
}

}  // namespace lindep
