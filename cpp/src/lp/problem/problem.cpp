#include "lp/problem/problem.hpp"

#include <cmath>
#include <numeric>

#include "linalg/dense.hpp"

namespace lindep {
namespace {

constexpr double kNoCost = 1e-100;  // The square of a smaller range would vanish.

}  // namespace

Setting bounded(Setting setting, Values costs, Index n_sources) {
  double cheapest = HUGE_VAL;
  for (const double cost : costs) cheapest = cost > 0 ? std::min(cheapest, cost) : cheapest;
  setting.nu = std::max(setting.nu, cheapest / std::reduce(costs.begin(), costs.end()));
  if (!setting.signed_weights)
    setting.max_deviation = std::min(setting.max_deviation, static_cast<double>(n_sources));
  return setting;
}

Problem::Problem(const MergedSources& sources, Positions labels, Values costs, Setting setting)
    : sources_(sources) {
  const Index n_samples = sources.shape().n_samples;
  const Index n_classes = sources.shape().n_classes;
  const Index n_rows = n_samples * (n_classes - 1);
  const double mean_cost = std::reduce(costs.begin(), costs.end()) / static_cast<double>(n_samples);

  Box& duals = saddle_.box[kDuals];
  duals = {
      Vector(n_rows), Vector(n_rows), {0, n_rows}, {setting.nu * static_cast<double>(n_samples)}};
  saddle_.own.resize(n_rows);
  saddle_.rival.resize(n_rows);
  for (Index j = 0, row = 0; j < n_samples; ++j) {
    for (Index l = 0; l < n_classes; ++l) {
      if (l == labels[j]) continue;
      saddle_.own[row] = static_cast<std::int32_t>(labels[j] * n_samples + j);
      saddle_.rival[row] = static_cast<std::int32_t>(l * n_samples + j);
      duals.upper[row++] = costs[j] < kNoCost * mean_cost ? 0 : costs[j] / mean_cost;
    }
  }
  const double least = setting.least_weight();
  Box& weights = saddle_.box[kWeights];
  for (Index l = 0; l <= n_classes; ++l) {
    saddle_.slot_starts.push_back(l * n_samples);
    weights.starts.push_back(l * sources.size());
  }
  for (Index l = 0; l < n_classes; ++l) {
    for (const double copies : sources.copies()) {
      weights.lower.push_back(copies * least);
      weights.upper.push_back(copies * (1 + setting.max_deviation));
    }
  }
  weights.totals.assign(n_classes, static_cast<double>(sources.shape().n_sources));

  // The mean margin of the sum rule. Where the sources cancel exactly, that is only rounding error.
  Vector sizes = dual_gradient(sources.plain_scores());
  for (double& size : sizes) size = std::abs(size);
  least_scale_ =
      std::max(dot(sizes, duals.upper) / static_cast<double>(n_rows), 1e-4 * sources.largest());
}

Vector Problem::dual_gradient(const Vector& scores) const {
  Vector gradient(saddle_.own.size());
  for (Index r = 0; r < ssize(gradient); ++r)
    gradient[r] = scores[saddle_.rival[r]] - scores[saddle_.own[r]];
  return gradient;
}

Point Problem::origin() const {
  const BothSides<Vector> zeros{Vector(saddle_.box[kWeights].starts.back()),
                                Vector(saddle_.own.size())};
  return {zeros, zeros};
}

Point Problem::sum_rule() const {
  Point point = origin();
  for (Index l = 0; l < saddle_.n_classes(); ++l) {
    std::ranges::copy(sources_.copies(),
                      saddle_.box[kWeights].part(point.value[kWeights], l).begin());
  }
  point.gradient[kDuals] = dual_gradient(sources_.plain_scores());
  return point;
}

MergedSources::Factors Problem::factors(Point& point) const {
  for (const Side side : kSides) repair(saddle_.box[side], point.value[side]);
  return {point.value[kWeights], saddle_.slot_coefficients(point.value[kDuals])};
}

void Problem::set_gradients(Point& point, Vector weight_gradient, const Vector& scores) const {
  point.gradient[kWeights] = std::move(weight_gradient);
  point.gradient[kDuals] = dual_gradient(scores);
}

Vector Problem::update_gradient(Side side, Point& point, Team& team) const {
  std::vector<MergedSources::Factors> wanted(1);
  wanted[0] = factors(point);
  (side == kWeights ? wanted[0].weights : wanted[0].coefficients) = Vector();
  auto [scores, weight_gradient] = std::move(sources_.evaluate(std::move(wanted), team).front());
  point.gradient[side] = side == kWeights ? std::move(weight_gradient) : dual_gradient(scores);
  return scores;
}

void Problem::evaluate(Point& point, Team& team) const {
  auto [scores, weight_gradient] = std::move(sources_.evaluate({factors(point)}, team).front());
  set_gradients(point, std::move(weight_gradient), scores);
}

}  // namespace lindep
