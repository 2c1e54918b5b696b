#include "lp/screen/scaling.hpp"

#include <cmath>
#include <numeric>

#include "linalg/dense.hpp"
#include "lp/tuning.hpp"

namespace lindep {
namespace {

constexpr double kLeastRange = 1e-12;  // Keeps the steps of rows that cost nothing positive.

}  // namespace

DiagonalScaling::DiagonalScaling(const MergedSources& sources)
    : sources_(sources), spreads_(sources.spreads()), sensitivities_(spreads_) {
  const double typical =
      std::max(std::sqrt(dot(spreads_, spreads_) / static_cast<double>(spreads_.size())),
               1e-3 * sources.largest());
  // Halfway between the scalings by a column's norm and by its square, which does better than
  // either.
  for (double& spread : sensitivities_) {
    spread = spread / typical + kTuning.scaling.least_spread;
    spread *= std::sqrt(spread);
  }
  first_step_ = 1 / (typical * std::sqrt(static_cast<double>(sources.shape().n_sources)));
}

void DiagonalScaling::reset(const Problem& problem, bool cold) {
  const Box& box = problem.saddle().box[kWeights];
  unit_range_ = (box.upper[0] - box.lower[0]) / sources_.copies()[0];
  warm_up_ = cold ? kTuning.scaling.warm_up : 1;
  // Weights in a wider box than the paper's have further to go, but seldom all of the way.
  const double width = std::sqrt(std::clamp(unit_range_ / 2, 1.0, 4.0));
  primal_weights_.assign(sources_.shape().n_classes,
                         kTuning.scaling.first_primal_weight * width *
                             std::sqrt(static_cast<double>(spreads_.size()) / problem.budget()));
}

BothSides<Vector> DiagonalScaling::of(const Restriction& restriction,
                                      const Indices& numbers) const {
  const Saddle& part = restriction.saddle;
  const Box& weights = part.box[kWeights];
  BothSides<Vector> scaling{Vector(weights.size()), part.box[kDuals].upper};
  Vector by_slot;
  for (Index l = 0; l < part.n_classes(); ++l) {
    for (Index i = weights.starts[l]; i < weights.starts[l + 1]; ++i) {
      const double copies = (weights.upper[i] - weights.lower[i]) / unit_range_;
      scaling[kWeights][i] = warm_up_ * primal_weights_[l] * copies / sensitivities_[numbers[i]];
    }
    by_slot.resize(part.slot_starts[l + 1], warm_up_ * primal_weights_[l]);
  }
  for (Index r = 0; r < ssize(part.own); ++r) {
    scaling[kDuals][r] = std::max(scaling[kDuals][r], kLeastRange) * 2 /
                         (by_slot[part.own[r]] + by_slot[part.rival[r]]);
  }
  for (const Side side : kSides) {
    const Vector depth = depths(part.box[side], restriction.point.value[side]);
    for (Index i = 0; i < ssize(depth); ++i)
      scaling[side][i] *=
          std::sqrt(kTuning.scaling.at_bound + kTuning.scaling.per_depth * depth[i]);
  }
  return scaling;
}

Vector DiagonalScaling::variances(const Saddle& part, const Indices& numbers,
                                  const Vector& scaling) const {
  const std::vector<Index>& starts = part.box[kWeights].starts;
  Vector sums(part.n_classes());
  for (Index l = 0; l < part.n_classes(); ++l) {
    for (Index i = starts[l]; i < starts[l + 1]; ++i)
      sums[l] += scaling[i] * square(spreads_[numbers[i]]);
  }
  return sums;
}

void DiagonalScaling::update_primal_weights(const Saddle& part, const BothSides<Vector>& scaling,
                                            const Point& from, const Point& to) {
  const auto& tuning = kTuning.scaling;
  warm_up_ = std::min(warm_up_ * tuning.warm_up_growth, 1.0);
  const auto movement = [&](Side side, Index i) {
    return square(to.value[side][i] - from.value[side][i]) / scaling[side][i];
  };
  Vector by_slot(part.slot_starts.back());
  for (Index r = 0; r < ssize(part.own); ++r) {
    const double half = movement(kDuals, r) / 2;
    by_slot[part.own[r]] += half;
    by_slot[part.rival[r]] += half;
  }
  const Index n_classes = part.n_classes();
  const std::vector<Index>& starts = part.box[kWeights].starts;
  BothSides<Vector> movements{Vector(n_classes), Vector(n_classes)};
  BothSides<double> pooled{};
  for (Index l = 0; l < n_classes; ++l) {
    for (Index i = starts[l]; i < starts[l + 1]; ++i)
      movements[kWeights][l] += movement(kWeights, i);
    movements[kDuals][l] = std::reduce(by_slot.begin() + part.slot_starts[l],
                                       by_slot.begin() + part.slot_starts[l + 1]);
    for (const Side side : kSides)
      pooled[side] += tuning.pooling * movements[side][l] / static_cast<double>(n_classes);
  }
  if (pooled[kWeights] == 0 || pooled[kDuals] == 0) return;

  const double ceiling = tuning.widest_ratio * std::ranges::min(primal_weights_);
  for (Index l = 0; l < n_classes; ++l) {
    if (movements[kDuals][l] == 0) continue;

    const double ratio =
        (movements[kWeights][l] + pooled[kWeights]) / (movements[kDuals][l] + pooled[kDuals]);
    const double change = std::pow(tuning.bias * ratio, tuning.smoothing_exponent);
    primal_weights_[l] =
        std::min(ceiling, primal_weights_[l] *
                              std::clamp(change, 1 / tuning.largest_change, tuning.largest_change));
  }
}

}  // namespace lindep
