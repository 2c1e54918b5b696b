#include "fusion/calibration.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/matrix.hpp"
#include "fusion/log_loss.hpp"
#include "numeric/dense.hpp"
#include "numeric/elementary.hpp"

namespace lindep {
namespace {

struct Moments {
  double mean = 0;      // Of the score under the model's probabilities, summed over the samples.
  double variance = 0;  // Likewise.
};

Moments moments(Values scores, Values weights, Values log_priors, double sharpness) {
  constexpr Index kBatch = 256;
  return widely_vectorized([=]() LINDEP_INLINE {
    const Index n = ssize(weights);
    Moments total;
    for (Index first = 0; first < n; first += kBatch) {
      const Index count = std::min(kBatch, n - first);
      std::array<double, kBatch> top;
      top.fill(-HUGE_VAL);
      for (Index l = 0; l < ssize(log_priors); ++l) {
        const double* s = &scores[l * n + first];
        for (Index j = 0; j < count; ++j)
          top[j] = std::max(top[j], sharpness * s[j] + log_priors[l]);
      }
      std::array<std::array<double, kBatch>, 3> sums{};
      for (Index l = 0; l < ssize(log_priors); ++l) {
        const double* s = &scores[l * n + first];
        for (Index j = 0; j < count; ++j) {
          const double odds = exp_negative(sharpness * s[j] + log_priors[l] - top[j]);
          sums[0][j] += odds;
          sums[1][j] += odds * s[j];
          sums[2][j] += odds * s[j] * s[j];
        }
      }
      for (Index j = 0; j < count; ++j) {
        const double mean = sums[1][j] / sums[0][j];
        total.mean += weights[first + j] * mean;
        total.variance += weights[first + j] * (sums[2][j] / sums[0][j] - mean * mean);
      }
    }
    return total;
  });
}

}  // namespace

Vector log_priors(Positions labels, Values weights, Index n_classes) {
  Vector shares(n_classes);
  for (Index j = 0; j < ssize(labels); ++j) shares[labels[j]] += weights[j];
  double rarest = HUGE_VAL;
  for (const double share : shares) rarest = share > 0 ? std::min(rarest, share) : rarest;
  constexpr double kVanishing = 1e-100;
  for (const Index label : labels) shares[label] = std::max(shares[label], kVanishing * rarest);
  for (double& share : shares) share = share > 0 ? share : rarest;
  const double mean = std::reduce(shares.begin(), shares.end()) / static_cast<double>(n_classes);
  // Balanced class weights make the shares equal only up to rounding.
  for (double& share : shares)
    share = std::abs(share / mean - 1) < 1e-10 ? 0 : std::log(share / mean);
  return shares;
}

double fit_temperature(Values scores, Positions labels, Values weights, Values log_priors) {
  const Index n = ssize(labels);
  const Index n_classes = ssize(log_priors);
  const double mass = std::reduce(weights.begin(), weights.end());
  const double doubt = 1 / (effective_size(weights) + 2);
  double target = 0;
  double spread = 0;
  for (Index j = 0; j < n; ++j) {
    const double own = scores[labels[j] * n + j];
    double lead = 0;
    for (Index l = 0; l < n_classes; ++l)
      lead += (own - scores[l * n + j]) / static_cast<double>(n_classes - 1);
    target += weights[j] * (own - doubt * lead);
    spread += weights[j] / mass * std::abs(lead);
  }
  if (!std::isnormal(spread)) return 1;

  // The loss is convex in 1 / T: Newton's method, kept inside a bracket.
  double low = 1e-3 / spread;
  double high = 1e4 / spread;
  double sharpness = 4 / spread;
  for (int step = 0; step < 60; ++step) {
    const auto [mean, variance] = moments(scores, weights, log_priors, sharpness);
    (mean < target ? low : high) = sharpness;
    const double next = sharpness + (target - mean) / variance;
    if (std::abs(next - sharpness) < 1e-7 * sharpness) return 1 / next;
    sharpness = low < next && next < high ? next : std::sqrt(low) * std::sqrt(high);
  }
  return 1 / sharpness;
}

double fit_temperature(const MatrixView& scores, const Samples& samples, Values log_priors) {
  require(is_dense(scores) && scores.columns == samples.n_classes,
          "held-out scores must be dense, with a column per class");
  Vector by_class;
  Vector column(scores.rows);
  for (Index l = 0; l < samples.n_classes; ++l) {
    read_column(scores, l, 0, column);
    for (const Index row : samples.rows) by_class.push_back(column[row]);
  }
  require(std::isfinite(std::reduce(by_class.begin(), by_class.end())),
          "held-out scores must be finite");
  return fit_temperature(by_class, samples.labels, samples.weights, log_priors);
}

}  // namespace lindep
