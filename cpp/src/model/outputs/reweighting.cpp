#include "model/outputs/reweighting.hpp"

#include "numeric/cholesky.hpp"

namespace lindep {

double Reweighting::calibration(const double* v) const {
  const Index n = ssize(sources);
  double variance = 1e-300;
  for (Index m = 0; m < n; ++m) variance += v[m] * dot(&covariance[m * n], v, n);
  return dot(signals.data(), v, n) / variance;
}

void Reweighting::apply(const bool* is_absent, double lacking, Index n_classes, double* weights,
                        Arena& arena) const {
  const Index n = ssize(sources);
  const Arena::Scope scope(arena);
  auto* system = arena.take<double>(n * n);
  auto* changes = arena.take<double>(n);
  auto* free = arena.take<std::int32_t>(n);
  auto* v = arena.take<double>(n);
  const auto w = [&](Index m) { return weights[sources[m]]; };
  const auto moment = [&](Index m, Index k) {
    return covariance[m * n + k] + signals[m] * signals[k] / static_cast<double>(n_classes);
  };
  Index n_free = 0;
  for (std::int32_t m = 0; m < n; ++m) {
    v[m] = w(m);
    if (!is_absent[sources[m]]) free[n_free++] = m;
  }
  const double of_all = calibration(v);

  // Each round fixes at zero the weights that would go below it.
  for (Index before = -1; std::exchange(before, n_free) != n_free;) {
    for (Index m = 0; m < n; ++m) v[m] = w(m);
    for (Index i = 0; i < n_free; ++i) v[free[i]] = 0;  // It now holds the weights to make up for.
    for (Index i = 0; i < n_free; ++i) {
      changes[i] = 0;
      for (Index k = 0; k < n; ++k) changes[i] += moment(free[i], k) * v[k];
      for (Index j = 0; j <= i; ++j) system[i * n_free + j] = moment(free[i], free[j]);
      system[i * n_free + i] *= 1 + ridge;
    }
    if (!factor_in_place(system, n_free)) return;
    solve_in_place(system, n_free, changes);
    std::fill_n(v, n, 0.0);
    for (Index i = 0; i < n_free; ++i) v[free[i]] = w(free[i]) + changes[i];
    n_free =
        std::remove_if(free, free + n_free, [&](Index m) { return v[m] < 0 && w(m) >= 0; }) - free;
  }
  double mass = 1e-300, correction = 0;
  for (Index m = 0; m < n; ++m) {
    const double share = std::abs(v[m]) * std::sqrt(std::abs(moment(m, m)));
    mass += share;
    correction += share * corrections[m];
  }
  const double scale = (of_all > 0 ? std::clamp(calibration(v) / of_all, 0.0, 2.0) : 1) *
                       std::exp(lacking * correction / mass);
  for (Index m = 0; m < n; ++m)
    weights[sources[m]] = std::isfinite(scale * v[m]) ? scale * v[m] : 0;
}

void Reweighting::write(format::Writer& out) const {
  out.list(sources);
  out.array(signals);
  out.array(covariance);
  out.array(corrections);
  out.number<double>(ridge);
}

Reweighting Reweighting::read(format::Reader& in, Index n_sources) {
  Reweighting own{in.ascending("a reweighted source")};
  const Index n = ssize(own.sources);
  format::expect(n == 0 || own.sources.back() < n_sources, "a reweighted source is unknown");
  own.signals = in.within(n, -1e101, 1e101, "a source's signal");
  own.covariance = in.within(n * n, -1e203, 1e203, "a covariance");
  own.corrections = in.within(n, -4, 4, "a correction");
  own.ridge = in.within(1, 1e-12, 1e12, "a ridge")[0];
  return own;
}

}  // namespace lindep
