#include "fit/fusion/source_weights.hpp"

#include <cmath>

#include "fit/defaults.hpp"
#include "linalg/dense.hpp"

namespace lindep {
namespace {

double offset_precision(const Outcomes& outcomes) {
  return outcomes.log_priors.size() == 2 ? defaults::kBinaryOffsetPrecision
                                         : defaults::kOffsetPrecision;
}

// Whether the labels' own scores are below zero by more than four standard errors.
bool is_reversed(Values scores, const Outcomes& outcomes) {
  double sum = 0;
  double squares = 0;
  for (Index i = 0; i < ssize(outcomes.labels); ++i) {
    const double own =
        outcomes.costs[i] * scores[i * ssize(outcomes.log_priors) + outcomes.labels[i]];
    sum += own;
    squares += square(own);
  }
  return sum < -4 * std::sqrt(squares);
}

}  // namespace

LogLossFit calibrate(Values scores, const Outcomes& outcomes, double start, Team& team) {
  const WeightPrior flat{start, 0};
  const ClassScores lines = ClassScores::by_row(scores, ssize(outcomes.log_priors));
  return fit_log_loss({&lines, 1}, outcomes, {&flat, 1}, offset_precision(outcomes), team);
}

LogLossFit fit_source_weights(std::span<const Values> scores, const Outcomes& outcomes,
                              std::span<const std::optional<double>> pinned, Team& team) {
  const Index n_sources = ssize(scores);
  const Index size = ssize(scores.front());
  const double baseline = loss_of_priors(outcomes);
  Vector sharpness(n_sources);
  Vector gains(n_sources);
  Vector unit(n_sources);  // The weight that gives a source's scores a spread of 1.
  for (Index m = 0; m < n_sources; ++m) {
    team.announce("weigh", static_cast<double>(m) / static_cast<double>(2 * n_sources));
    const double spread = std::sqrt(dot(scores[m], scores[m]) / static_cast<double>(size));
    if (pinned[m] == 0 || !(spread > 1e-90)) continue;
    unit[m] = 1 / spread;
    const LogLossFit alone = calibrate(scores[m], outcomes, unit[m], team);
    sharpness[m] = alone.weights[0];
    gains[m] = baseline - alone.loss;
    if (is_reversed(scores[m], outcomes)) unit[m] = 0;
  }

  const double least_gain =
      std::min(defaults::kGainByChance, defaults::kShareOfBestGain * std::ranges::max(gains));
  Vector sum(size);
  double n_useful = 0;
  for (Index m = 0; m < n_sources; ++m) {
    if (gains[m] <= least_gain) sharpness[m] = 0;
    add_scaled(sharpness[m], scores[m].data(), sum.data(), size);
    n_useful += sharpness[m] > 0 ? 1 : 0;
  }
  const double common = calibrate(sum, outcomes, 1 / std::max(n_useful, 1.0), team).weights[0];

  // If the rows show no source to be of use, as very few rows may not, they keep a faint vote.
  const bool any_use = common > 0 && n_useful > 0;
  std::vector<WeightPrior> priors;
  std::vector<ClassScores> lines;
  for (Index m = 0; m < n_sources; ++m) {
    lines.push_back(ClassScores::by_row(scores[m], ssize(outcomes.log_priors)));
    const double faint = defaults::kFaintSpread * unit[m] / static_cast<double>(n_sources);
    const double mean = pinned[m].value_or(any_use ? common * sharpness[m] : faint);
    const bool is_free = any_use && !pinned[m] && mean > 0;
    priors.push_back({mean, is_free ? defaults::kWeightPrecision / square(mean) : HUGE_VAL});
  }
  return fit_log_loss(lines, outcomes, priors, offset_precision(outcomes), team);
}

}  // namespace lindep
