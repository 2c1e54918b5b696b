#include "lp/problem.hpp"

#include <cmath>
#include <numeric>

#include "numeric/dense.hpp"

namespace lindep {

Problem::Problem(const Sources& sources, Positions labels, Values costs) : sources_(sources) {
  const Index n_samples = sources.shape().n_samples;
  const Index n_classes = sources.shape().n_classes;
  const Index n_rows = n_samples * (n_classes - 1);
  const double mean_cost = std::reduce(costs.begin(), costs.end()) / static_cast<double>(n_samples);

  Box& duals = saddle_.box[kDuals];
  duals = {Vector(n_rows), Vector(n_rows), {0, n_rows}, {0}};
  saddle_.own.resize(n_rows);
  saddle_.rival.resize(n_rows);
  for (Index j = 0, row = 0; j < n_samples; ++j) {
    for (Index l = 0; l < n_classes; ++l) {
      if (l == labels[j]) continue;
      saddle_.own[row] = static_cast<std::int32_t>(labels[j] * n_samples + j);
      saddle_.rival[row] = static_cast<std::int32_t>(l * n_samples + j);
      duals.upper[row++] = costs[j] / mean_cost;
    }
  }
  for (Index l = 0; l <= n_classes; ++l) {
    saddle_.slot_starts.push_back(l * n_samples);
    saddle_.box[kWeights].starts.push_back(l * sources.size());
  }
  saddle_.box[kWeights].totals.assign(n_classes, static_cast<double>(sources.shape().n_sources));

  // The mean margin of the sum rule. Where the sources cancel exactly, that is only rounding error.
  Vector sizes = pull_on_duals(sources.plain_scores());
  for (double& size : sizes) size = std::abs(size);
  least_scale_ =
      std::max(dot(sizes, duals.upper) / static_cast<double>(n_rows), 1e-4 * sources.largest());
}

void Problem::pose(double nu, double max_deviation) {
  saddle_.box[kDuals].totals[0] = nu * static_cast<double>(sources_.shape().n_samples);
  Box& weights = saddle_.box[kWeights];
  weights.lower.clear();
  weights.upper.clear();
  for (Index l = 0; l < saddle_.n_classes(); ++l) {
    for (const double copies : sources_.copies()) {
      weights.lower.push_back(copies * std::max(1 - max_deviation, 0.0));
      weights.upper.push_back(copies * (1 + max_deviation));
    }
  }
}

double Problem::hard_margin_nu() const {
  double cheapest = HUGE_VAL;
  for (const double cost : saddle_.box[kDuals].upper)
    cheapest = cost > 0 ? std::min(cheapest, cost) : cheapest;
  return cheapest / static_cast<double>(sources_.shape().n_samples);
}

Vector Problem::pull_on_duals(const Vector& scores) const {
  Vector pull(saddle_.own.size());
  for (Index r = 0; r < ssize(pull); ++r)
    pull[r] = scores[saddle_.rival[r]] - scores[saddle_.own[r]];
  return pull;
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
  point.pull[kDuals] = pull_on_duals(sources_.plain_scores());
  return point;
}

Vector Problem::evaluate(Point& point, Team& team) const {
  for (const Side side : kSides) repair(saddle_.box[side], point.value[side]);
  Vector scores;
  sources_.evaluate(point.value[kWeights], saddle_.spread(point.value[kDuals]), scores,
                    point.pull[kWeights], team);
  point.pull[kDuals] = pull_on_duals(scores);
  return scores;
}

Selection Problem::everything() const {
  Selection all;
  for (const Side side : kSides) {
    all[side].resize(saddle_.box[side].size());
    std::iota(all[side].begin(), all[side].end(), 0);
  }
  return all;
}

}  // namespace lindep
