#include "fit/fusion/reweighting.hpp"

#include "fit/defaults.hpp"
#include "numeric/cholesky.hpp"

namespace lindep {
namespace {

// Prediction solves a system of this size for each row that lacks a source.
constexpr Index kMostSources = 64;

// One source on some rows, each of which is multiplied by the root of its share.
struct Errors {
  Errors(const HeldOutSource& source, const Samples& samples, Positions rows, Values shares)
      : values(rows.size() * samples.n_classes), present(rows.size()) {
    const Index n = samples.n_classes;
    const double prior = 1 / static_cast<double>(n);
    for (Index i = 0; i < ssize(rows); ++i) {
      const std::span line(&values[i * n], n);
      for (Index l = 1; l < n; ++l) line[l] = source.leads[(l - 1) * samples.size() + rows[i]];
      if (dot(line, line) == 0) continue;
      const double mean = prior * std::reduce(line.begin(), line.end());
      for (double& score : line) score -= mean;
      present[i] = std::sqrt(shares[i]);
      signal += shares[i] * line[samples.labels[rows[i]]];
    }
    signal /= (1 - prior) * dot(present, present) + 1e-300;
    for (Index i = 0; i < ssize(rows); ++i) {
      values[i * n + samples.labels[rows[i]]] -= signal;
      for (double& error : std::span(&values[i * n], n))
        error = present[i] * (error + signal * prior);
    }
  }

  Vector values, present;
  double signal = 0;
};

bool is_definite(Vector matrix, Index n) { return factor_in_place(matrix.data(), n); }

}  // namespace

Reweighting fit_reweighting(const std::vector<HeldOutSource>& sources, const LogLossFit& weighed,
                            double temperature, const Samples& samples) {
  const Index n_classes = samples.n_classes;
  const Indices rows =
      first_of_each_class(samples.shuffled(), samples.labels, n_classes,
                          std::max<Index>(2 * defaults::kSampledRows / n_classes / n_classes, 4));
  Vector totals(n_classes), shares = gather(samples.weights, rows);
  for (const Index j : rows) totals[samples.labels[j]] += samples.weights[j];
  for (Index i = 0; i < ssize(rows); ++i) shares[i] /= totals[samples.labels[rows[i]]];

  Reweighting own{up_to(ssize(sources))};
  std::erase_if(own.sources,
                [&](Index m) { return sources[m].pinned_weight || !(sources[m].spread > 1e-90); });
  if (ssize(own.sources) > kMostSources) {
    std::vector<std::pair<double, double>> merits(sources.size());
    for (const Index m : own.sources)
      merits[m] = {std::abs(weighed.weights[m]) * sources[m].spread,
                   Errors(sources[m], samples, rows, shares).signal / sources[m].spread};
    std::ranges::stable_sort(own.sources, std::greater(), [&](Index m) { return merits[m]; });
    own.sources.resize(kMostSources);
    std::ranges::sort(own.sources);
  }
  const Index n = ssize(own.sources);
  std::vector<Errors> errors;
  own.covariance.resize(n * n);
  for (Index m = 0; m < n; ++m) {
    const Errors& last = errors.emplace_back(sources[own.sources[m]], samples, rows, shares);
    own.signals.push_back(last.signal);
    for (Index k = 0; k <= m; ++k)
      own.covariance[m * n + k] = own.covariance[k * n + m] =
          dot(last.values, errors[k].values) /
          (static_cast<double>(n_classes - 1) * dot(last.present, errors[k].present) + 1e-300);
    own.covariance[m * n + m] += 1e-6 * square(sources[own.sources[m]].spread);
  }
  // Each pair has the rows that have both, so together they may not be a covariance.
  for (int step = 0; step <= 10 && !is_definite(own.covariance, n); ++step) {
    const double shrinkage = std::ldexp(1e-3, step);
    for (Index e = 0; e < n * n; ++e)
      own.covariance[e] *= e / n == e % n ? 1 : std::max(1 - shrinkage, 0.0);
  }
  const double of_all = own.calibration(gather(weighed.weights, own.sources).data());
  own.corrections.resize(n);
  for (Index m = 0; m < n && !weighed.alone.empty(); ++m) {
    const double expected = own.signals[m] / own.covariance[m * n + m] / of_all;
    const double found = weighed.alone[own.sources[m]] * temperature;
    if (expected > 0 && found > 0)
      own.corrections[m] = std::clamp(std::log(found / expected), -4.0, 4.0);
  }
  own.ridge = static_cast<double>(n + 1) / static_cast<double>(ssize(rows) * (n_classes - 1));
  return own;
}

}  // namespace lindep
