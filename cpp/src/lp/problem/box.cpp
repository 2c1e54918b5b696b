#include "lp/problem/box.hpp"

#include <cmath>
#include <numeric>

#include "numeric/quantile.hpp"
#include "numeric/simd.hpp"

namespace lindep {

BestResponse best_response(const Box& box, const Vector& gradient, Team& team) {
  BestResponse best{.value = 0, .multipliers = Vector(box.n_groups())};
  Vector values(box.n_groups());
  team.run(box.n_groups(), 20 * static_cast<double>(box.size()), [&](Index g, int) {
    const Index n = box.size(g);
    if (n == 0) return;
    const double* lower = box.part(box.lower, g).data();
    const double* upper = box.part(box.upper, g).data();
    const double* gradients = box.part(gradient, g).data();
    Vector room(n);
    std::transform(upper, upper + n, lower, room.begin(), std::minus());
    const double spare = box.totals[g] - std::reduce(lower, lower + n);
    const double multiplier = best.multipliers[g] =
        upper_quantile(box.part(gradient, g), room, spare);
    // The Lagrangian, which is an upper bound at any multiplier: rounding cannot make a false
    // proof.
    values[g] = multiplier * box.totals[g] + vectorized([=]() LINDEP_INLINE {
                  double sum = 0;
#pragma omp simd reduction(+ : sum)
                  for (Index i = 0; i < n; ++i) {
                    sum += std::max((gradients[i] - multiplier) * lower[i],
                                    (gradients[i] - multiplier) * upper[i]);
                  }
                  return sum;
                });
  });
  best.value = std::accumulate(values.begin(), values.end(), 0.0);
  return best;
}

// The group's sum is a falling, piecewise linear function of the multiplier. Newton's method from
// the last step's multiplier usually lands on the right piece at once, and bisection backs it up.
void ascend(const Box& box, Index group, const Vector& x, const Vector& gradient,
            const Vector& scaling, double step, double& multiplier, Vector& out) {
  const Index n = box.size(group);
  const double* lower = box.part(box.lower, group).data();
  const double* upper = box.part(box.upper, group).data();
  const double* from = box.part(x, group).data();
  const double* gradients = box.part(gradient, group).data();
  const double* scale = box.part(scaling, group).data();
  double* to = box.part(out, group).data();
  const double total = box.totals[group];

  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  double search_step = 0;  // The multiplier's step where the sum is flat. It grows geometrically.
  for (int attempt = 0; attempt < 100 && n > 0; ++attempt) {
    const auto [sum, slope] = vectorized([=]() LINDEP_INLINE {
      double added = 0;
      double movable = 0;
#pragma omp simd reduction(+ : added, movable)
      for (Index i = 0; i < n; ++i) {
        const double rate = step * scale[i];
        const double least = lower[i];
        const double most = upper[i];
        const double wanted = from[i] + rate * (gradients[i] - multiplier);
        const double raised = wanted > least ? wanted : least;
        const double allowed = raised < most ? raised : most;
        to[i] = allowed;
        added += allowed;
        movable += wanted == allowed ? rate : 0;
      }
      return std::pair(added, movable);
    });
    const double excess = sum - total;
    if (std::abs(excess) <= 1e-10 * std::max(total, 1.0)) return;
    (excess > 0 ? low : high) = multiplier;
    if (slope == 0)
      search_step = search_step > 0 ? 4 * search_step
                                    : std::abs(excess) / (step * std::reduce(scale, scale + n));
    const double next =
        multiplier + (slope > 0 ? excess / slope : std::copysign(4 * search_step, excess));
    if (low < next && next < high) {
      multiplier = next;
    } else if (std::isfinite(high - low)) {
      multiplier = std::midpoint(low, high);
    } else {
      return;  // The correction is below the multiplier's last digit.
    }
  }
}

Vector depths(const Box& box, const Vector& x) {
  Vector depth(box.size());
  for (Index i = 0; i < box.size(); ++i) {
    const double range = box.upper[i] - box.lower[i];
    depth[i] =
        range > 0 ? std::clamp(std::min(x[i] - box.lower[i], box.upper[i] - x[i]) / range, 0.0, 0.5)
                  : 0;
  }
  return depth;
}

void repair(const Box& box, Vector& x) {
  for (Index i = 0; i < box.size(); ++i) x[i] = std::clamp(x[i], box.lower[i], box.upper[i]);
  for (Index g = 0; g < box.n_groups(); ++g) {
    const auto values = box.part(x, g);
    for (const bool inner_only : {true, false}) {
      const double residual = box.totals[g] - std::reduce(values.begin(), values.end());
      if (std::abs(residual) <= 1e-14 * box.totals[g]) break;
      const auto room = [&](Index i) {
        const double up = box.upper[i] - x[i];
        const double down = x[i] - box.lower[i];
        if (inner_only) return std::min(up, down);
        return residual > 0 ? up : down;
      };
      double all_room = 0;
      for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) all_room += room(i);
      if (all_room == 0) continue;
      const double share = std::clamp(residual / all_room, -1.0, 1.0);
      for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
        x[i] = std::clamp(x[i] + share * room(i), box.lower[i], box.upper[i]);
      }
    }
  }
}

}  // namespace lindep
