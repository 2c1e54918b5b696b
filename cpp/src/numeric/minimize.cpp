#include "numeric/minimize.hpp"

#include <cmath>

#include "numeric/vectors.hpp"

namespace lindep {

Vector minimize(const std::function<double(Values, Vector&)>& f, Vector point, Values lows,
                Values highs, int n_calls) {
  const Index n = ssize(point);
  Vector gradient(n), next(n), next_gradient(n), step(n);
  double value = f(point, gradient);
  std::vector<std::pair<Vector, Vector>> history;  // Each step, and the change of the gradient.
  double length = 1;
  for (int call = 1; call < n_calls; ++call) {
    const auto is_held = [&](Index k) {
      return gradient[k] > 0 ? point[k] <= lows[k] : point[k] >= highs[k];
    };
    for (Index k = 0; k < n; ++k) step[k] = is_held(k) ? 0 : -gradient[k];
    // The two loops that multiply by the inverse Hessian's estimate.
    Vector parts(history.size());
    for (Index h = ssize(history); h-- > 0;) {
      const auto& [s, y] = history[h];
      add_scaled(-(parts[h] = dot(s, step) / dot(s, y)), y.data(), step.data(), n);
    }
    const double scale = history.empty() ? 1 / std::sqrt(dot(step, step) + 1e-30)
                                         : dot(history.back().first, history.back().second) /
                                               dot(history.back().second, history.back().second);
    for (double& each : step) each *= scale;
    for (Index h = 0; h < ssize(history); ++h) {
      const auto& [s, y] = history[h];
      add_scaled(parts[h] - dot(y, step) / dot(s, y), s.data(), step.data(), n);
    }

    for (Index k = 0; k < n; ++k) {
      next[k] = is_held(k) ? point[k] : std::clamp(point[k] + length * step[k], lows[k], highs[k]);
      step[k] = next[k] - point[k];
    }
    const double next_value = f(next, next_gradient);
    if (!(next_value < value)) {
      length /= 3;
      continue;
    }
    Vector change = next_gradient;
    add_scaled(-1, gradient.data(), change.data(), n);
    if (dot(step, change) > 1e-10 * dot(change, change))
      history.emplace_back(step, std::move(change));
    std::tie(point, gradient, value, length) = std::tuple(next, next_gradient, next_value, 1.0);
  }
  return point;
}

}  // namespace lindep
