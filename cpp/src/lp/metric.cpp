#include "lp/metric.hpp"

#include <cmath>
#include <numeric>

#include "numeric/dense.hpp"

namespace lindep {
namespace {

constexpr double kLeastSensitivity = 0.1;
constexpr double kLeastRange = 1e-12;  // For the duals of rows that cost nothing.
constexpr double kAtLimit = 0.55;      // The square of a step's factor at a limit,
constexpr double kPerDepth = 4.5;      // and its growth with the distance from there.
constexpr double kFirstTilt = 0.25;
constexpr double kTiltGrowth = 1.7;
constexpr double kPooling = 0.02;     // Of the mean travel, added to each class's.
constexpr double kLargestShift = 4;   // Of a balance, in one round.
constexpr double kWidestRatio = 300;  // Between two classes' balances.

}  // namespace

Metric::Metric(const Sources& sources, const Sketch& sketch)
    : sources_(sources), spreads_(sketch.spreads()), sensitivities_(spreads_) {
  const double typical =
      std::max(std::sqrt(dot(spreads_, spreads_) / static_cast<double>(spreads_.size())),
               1e-3 * sources.largest());
  // Halfway between the scalings by a column's norm and by its square, which does better than
  // either.
  for (double& spread : sensitivities_) {
    spread = spread / typical + kLeastSensitivity;
    spread *= std::sqrt(spread);
  }
  first_step_ = 1 / (typical * std::sqrt(static_cast<double>(sources.shape().n_sources)));
}

void Metric::reset(double budget, bool cold) {
  tilt_ = cold ? kFirstTilt : 1;
  // A little more than the ratio of the two boxes' diameters.
  balances_.assign(sources_.shape().n_classes,
                   1.5 * std::sqrt(static_cast<double>(spreads_.size()) / budget));
}

BothSides<Vector> Metric::of(const Restriction& restriction, const Selection& selection) const {
  const Saddle& part = restriction.saddle;
  const Vector& copies = sources_.copies();
  const Box& weights = part.box[kWeights];
  BothSides<Vector> metric{Vector(weights.size()), part.box[kDuals].upper};
  Vector by_slot;
  for (Index l = 0; l < part.n_classes(); ++l) {
    for (Index i = weights.starts[l]; i < weights.starts[l + 1]; ++i) {
      const Index weight = selection[kWeights][i];
      metric[kWeights][i] =
          tilt_ * balances_[l] * copies[weight - l * ssize(copies)] / sensitivities_[weight];
    }
    by_slot.resize(part.slot_starts[l + 1], tilt_ * balances_[l]);
  }
  for (Index r = 0; r < ssize(part.own); ++r) {
    metric[kDuals][r] = std::max(metric[kDuals][r], kLeastRange) * 2 /
                        (by_slot[part.own[r]] + by_slot[part.rival[r]]);
  }
  for (const Side side : kSides) {
    const Vector depth = depths(part.box[side], restriction.point.value[side]);
    for (Index i = 0; i < ssize(depth); ++i)
      metric[side][i] *= std::sqrt(kAtLimit + kPerDepth * depth[i]);
  }
  return metric;
}

Vector Metric::variances(const Saddle& part, const Selection& selection,
                         const Vector& metric) const {
  const std::vector<Index>& starts = part.box[kWeights].starts;
  Vector sums(part.n_classes());
  for (Index l = 0; l < part.n_classes(); ++l) {
    for (Index i = starts[l]; i < starts[l + 1]; ++i)
      sums[l] += metric[i] * square(spreads_[selection[kWeights][i]]);
  }
  return sums;
}

void Metric::rebalance(const Saddle& part, const BothSides<Vector>& metric, const Point& from,
                       const Point& to) {
  tilt_ = std::min(tilt_ * kTiltGrowth, 1.0);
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
    // The square root of the ratio would even out the travels; this goes a quarter of that way.
    const double ratio =
        (travels[kWeights][l] + pooled[kWeights]) / (travels[kDuals][l] + pooled[kDuals]);
    balances_[l] = std::min(ceiling, balances_[l] * std::clamp(std::pow(0.75 * ratio, 0.125),
                                                               1 / kLargestShift, kLargestShift));
  }
}

}  // namespace lindep
