// A small LP on a tensor that is written out, with its matrix and its bounds by plain formulas.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "linalg/dense.hpp"
#include "lp/problem/problem.hpp"

namespace lindep::plain {

inline Vector uniform(Index n, unsigned seed, double low = 0, double high = 1) {
  std::mt19937 random(seed);
  Vector values(n);
  for (double& value : values) value = std::uniform_real_distribution(low, high)(random);
  return values;
}

inline double distance(const Vector& a, const Vector& b) {
  double most = a.size() == b.size() ? 0 : HUGE_VAL;
  for (Index i = 0; i < std::min(ssize(a), ssize(b)); ++i)
    most = std::max(most, std::abs(a[i] - b[i]));
  return most;
}

/// The maximum of gradient . x on a box: each group's total goes to its largest gradients.
inline double maximum(const Box& box, const Vector& gradient) {
  double value = dot(box.lower, gradient);
  for (Index g = 0; g < box.n_groups(); ++g) {
    Indices order(box.size(g));
    std::iota(order.begin(), order.end(), box.starts[g]);
    std::ranges::sort(order, std::greater(), [&](Index i) { return gradient[i]; });
    double left = box.totals[g];
    for (const Index i : order) left -= box.lower[i];
    for (const Index i : order) {
      const double taken = std::min(left, box.upper[i] - box.lower[i]);
      value += taken * gradient[i];
      left -= taken;
    }
  }
  return value;
}

/// How far x is from a box: the most by which it misses a bound or a total.
inline double violation(const Box& box, const Vector& x) {
  double most = 0;
  for (Index g = 0; g < box.n_groups(); ++g) {
    double sum = 0;
    for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
      most = std::max({most, box.lower[i] - x[i], x[i] - box.upper[i]});
      sum += x[i];
    }
    most = std::max(most, std::abs(sum - box.totals[g]));
  }
  return most;
}

/// Noise, with a little more for each sample's own class, which is its number modulo L.
class Tensor final : public Scores {
 public:
  Tensor(Index n_samples, Index n_sources, Index n_classes)
      : labels(up_to(n_samples)),
        values_(uniform(n_samples * n_sources * n_classes, 7, -1, 1)),
        all_(up_to(n_samples)) {
    shape_ = {n_samples, n_sources, n_classes, 0, {}};
    for (Index j = 0; j < n_samples; ++j) {
      labels[j] %= static_cast<std::int32_t>(n_classes);
      for (Index k = 0; k < n_sources; ++k) values_[position(j, k, labels[j])] += 0.05;
    }
  }

  [[nodiscard]] double at(Index j, Index k, Index l) const { return values_[position(j, k, l)]; }
  void copy_source(Index from, Index to) {
    const Index size = shape_.n_samples * shape_.n_classes;
    std::copy_n(&values_[from * size], size, &values_[to * size]);
  }

  [[nodiscard]] Positions lines(Index /*source*/) const override { return all_; }
  void read(Index source, Positions numbers, double* out) const override {
    for (const Index j : numbers) {
      for (Index l = 0; l < shape_.width(); ++l)
        *out++ = l < shape_.n_classes ? at(j, source, l) : 0;
    }
  }

  /// B' u for the weights, and -B w for the duals.
  [[nodiscard]] BothSides<Vector> gradients(const BothSides<Vector>& value) const {
    const Index n = shape_.n_sources;
    BothSides<Vector> result{Vector(value[kWeights].size()), Vector(value[kDuals].size())};
    for (Index j = 0, row = 0; j < shape_.n_samples; ++j) {
      for (Index rival = 0; rival < shape_.n_classes; ++rival) {
        if (rival == labels[j]) continue;
        for (const auto& [l, sign] : {std::pair<Index, double>(labels[j], 1), {rival, -1}}) {
          for (Index k = 0; k < n; ++k) {
            result[kWeights][l * n + k] += sign * at(j, k, l) * value[kDuals][row];
            result[kDuals][row] -= sign * at(j, k, l) * value[kWeights][l * n + k];
          }
        }
        ++row;
      }
    }
    return result;
  }

  Indices labels;

 private:
  [[nodiscard]] Index position(Index j, Index k, Index l) const {
    return (k * shape_.n_samples + j) * shape_.n_classes + l;
  }

  Vector values_;
  Indices all_;
};

struct Case {
  Case(Index n_samples, Index n_sources, Index n_classes, Setting setting = {0.5, 1})
      : tensor(n_samples, n_sources, n_classes),
        costs(uniform(n_samples, 3, 0.5, 1)),
        sources(tensor, true, team),
        problem(sources, tensor.labels, costs, setting) {}

  [[nodiscard]] const Box& box(Side side) const { return problem.saddle().box[side]; }

  /// Feasible, with exact gradients.
  [[nodiscard]] Point random_point(unsigned seed) {
    Point point = problem.origin();
    for (const Side side : kSides) point.value[side] = uniform(box(side).size(), seed + side);
    problem.evaluate(point, team);
    return point;
  }

  /// The lower bound that the duals give, and the objective of the weights.
  [[nodiscard]] std::pair<double, double> bounds(const BothSides<Vector>& value) const {
    const BothSides<Vector> gradient = tensor.gradients(value);
    return {-maximum(box(kWeights), gradient[kWeights]) / problem.budget(),
            maximum(box(kDuals), gradient[kDuals]) / problem.budget()};
  }

  /// Relative, and infinite for values that are not feasible.
  [[nodiscard]] double gap(const BothSides<Vector>& value) const {
    for (const Side side : kSides) {
      if (violation(box(side), value[side]) > 1e-6) return HUGE_VAL;
    }
    const auto [lower, upper] = bounds(value);
    return (upper - lower) / problem.gap_scale(upper);
  }

  Team team;
  Tensor tensor;
  Vector costs;
  MergedSources sources;
  Problem problem;
};

}  // namespace lindep::plain
