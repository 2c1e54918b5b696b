#include "fit/selection/signal_law.hpp"

#include <cmath>

#include "fit/defaults.hpp"
#include "numeric/elementary.hpp"
#include "numeric/vectors.hpp"

namespace lindep {
namespace {

constexpr Index kLawBins = 160;  // Even on the scale of log(1 + statistic).

}  // namespace

SignalLaw::SignalLaw(std::span<const float> statistics, double freedom) : shares_(kLawBins + 1) {
  double largest = 2 * freedom;
  for (const double value : statistics) largest = value > largest ? value : largest;
  bins_per_unit_ = (kLawBins - 1) / std::log1p(largest);
  Vector counts(shares_.size());
  for (const double value : statistics) {
    if (!std::isnan(value)) ++counts[std::lround(bin_of(value))];
  }

  Vector strengths{0, defaults::kWeakestSignal};
  while (strengths.back() * freedom < largest) strengths.push_back(2 * strengths.back());
  const Index n = ssize(strengths);
  const Index n_bins = ssize(counts);
  std::vector likelihoods(n, Vector(n_bins));
  Vector logs(n);
  for (Index bin = 0; bin < n_bins; ++bin) {
    const double value = std::expm1(static_cast<double>(bin) / bins_per_unit_);
    for (Index s = 0; s < n; ++s)
      logs[s] = -(value / (1 + strengths[s]) + freedom * std::log1p(strengths[s])) / 2;
    const double top = std::ranges::max(logs);
    for (Index s = 0; s < n; ++s)
      likelihoods[s][bin] = exp_negative(std::max(logs[s] - top, -200.0));
  }
  const auto mixture = [&](const Vector& masses) {
    Vector sums(n_bins);
    for (Index s = 0; s < n; ++s) add_scaled(masses[s], likelihoods[s].data(), sums.data(), n_bins);
    return sums;
  };

  Vector law(n, 1.0);
  const double total = std::max(std::reduce(counts.begin(), counts.end()), 1.0);
  for (int step = 0; step < defaults::kLawSteps; ++step) {
    Vector ratios = mixture(law);
    std::ranges::transform(counts, ratios, ratios.begin(), std::divides());
    for (Index s = 0; s < n; ++s) law[s] = law[s] * dot(likelihoods[s], ratios) / total + 1e-12;
  }
  const Vector densities = mixture(law);
  for (Index s = 0; s < n; ++s) law[s] *= strengths[s] / (1 + strengths[s]);
  std::ranges::transform(mixture(law), densities, shares_.begin(), std::divides());
}

double SignalLaw::bin_of(double statistic) const {
  return std::min<double>(log_positive(1 + statistic) * bins_per_unit_, kLawBins - 1);
}

double SignalLaw::signal(double statistic) const {
  const double at = std::max(bin_of(statistic), 0.0);
  const auto bin = static_cast<Index>(at);
  return statistic *
         (shares_[bin] + (at - static_cast<double>(bin)) * (shares_[bin + 1] - shares_[bin]));
}

}  // namespace lindep
