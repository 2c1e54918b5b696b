#include "fit/selection/signal_law.hpp"

#include <cmath>

#include "fit/defaults.hpp"
#include "linalg/dense.hpp"
#include "numeric/elementary.hpp"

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
    if (!std::isnan(value)) ++counts[std::lround(place_of(value))];
  }

  Vector strengths{0, defaults::kWeakestSignal};
  while (strengths.back() * freedom < largest) strengths.push_back(2 * strengths.back());
  const Index n = ssize(strengths);
  Vector likelihoods(ssize(counts) * n);
  for (Index bin = 0; bin < ssize(counts); ++bin) {
    const std::span line(&likelihoods[bin * n], n);
    const double value = std::expm1(static_cast<double>(bin) / bins_per_unit_);
    for (Index s = 0; s < n; ++s)
      line[s] = -(value / (1 + strengths[s]) + freedom * std::log1p(strengths[s])) / 2;
    const double top = std::ranges::max(line);
    for (double& each : line) each = exp_negative(std::max(each - top, -200.0));
  }

  Vector law(n, 1.0);
  Vector gains(n);
  const double total = std::max(std::reduce(counts.begin(), counts.end()), 1.0);
  for (int step = 0; step < defaults::kLawSteps; ++step) {
    std::ranges::fill(gains, 0);
    vectorized([&, n]() LINDEP_INLINE {
      for (Index bin = 0; bin < ssize(counts); ++bin) {
        const double* line = &likelihoods[bin * n];
        if (counts[bin] > 0)
          add_scaled(counts[bin] / dot(line, law.data(), n), line, gains.data(), n);
      }
    });
    for (Index s = 0; s < n; ++s) law[s] = law[s] * gains[s] / total + 1e-12;
  }
  for (Index s = 0; s < n; ++s) gains[s] = law[s] * strengths[s] / (1 + strengths[s]);
  for (Index bin = 0; bin < ssize(counts); ++bin)
    shares_[bin] =
        dot(&likelihoods[bin * n], gains.data(), n) / dot(&likelihoods[bin * n], law.data(), n);
}

double SignalLaw::place_of(double statistic) const {
  return std::min<double>(log_positive(1 + statistic) * bins_per_unit_, kLawBins - 1);
}

double SignalLaw::signal(double statistic) const {
  const double place = std::max(place_of(statistic), 0.0);
  const auto bin = static_cast<Index>(place);
  return statistic *
         (shares_[bin] + (place - static_cast<double>(bin)) * (shares_[bin + 1] - shares_[bin]));
}

}  // namespace lindep
