#include "fit/fusion/blend.hpp"

#include <cmath>

#include "fit/defaults.hpp"
#include "fit/fusion/source_weights.hpp"
#include "linalg/dense.hpp"

namespace lindep {
namespace {

// The sources that have weight, times that weight. If none has, the first stands in, as zeros.
class WeightedScores final : public Scores {
 public:
  WeightedScores(const std::vector<Vector>& scores, const Vector& weights, Index n_classes)
      : scores_(scores), weights_(weights), every_sample_(up_to(ssize(scores[0]) / n_classes)) {
    for (std::int32_t m = 0; m < ssize(weights); ++m) {
      if (weights[m] > 0) kept_.push_back(m);
    }
    if (kept_.empty()) kept_ = {0};
    shape_.n_samples = ssize(every_sample_);
    shape_.n_sources = ssize(kept_);
    shape_.n_classes = n_classes;
  }

  [[nodiscard]] Positions lines(Index /*source*/) const override { return every_sample_; }

  void read(Index source, Positions numbers, double* out) const override {
    const Index n = shape_.n_classes;
    const double weight = weights_[kept_[source]];
    for (const Index j : numbers) {
      const double* line = &scores_[kept_[source]][j * n];
      std::fill_n(out + shape_.width() - 4, 4, 0.0);
      for (Index l = 0; l < n; ++l) out[l] = weight * line[l];
      out += shape_.width();
    }
  }

  [[nodiscard]] Positions kept() const { return kept_; }

 private:
  const std::vector<Vector>& scores_;
  const Vector& weights_;
  Indices every_sample_;
  Indices kept_;
};

Vector fused_scores(const std::vector<Vector>& scores, const Fusion& fusion) {
  const Index n = fusion.n_classes;
  Vector sum(scores[0].size());
  Vector factors(n);
  for (Index m = 0; m < ssize(scores); ++m) {
    for (Index l = 0; l < n; ++l) factors[l] = fusion.factor(l, m);
    for (Index e = 0; e < ssize(sum); e += n) {
      for (Index l = 0; l < n; ++l) sum[e + l] += factors[l] * scores[m][e + l];
    }
  }
  return sum;
}

// Two classes' weights act only by their sum, so they get no freedom.
Setting automatic_setting(const Samples& samples) {
  const auto n_classes = static_cast<double>(samples.n_classes);
  const double median = samples.median_class_size();
  if (n_classes == 2) return {defaults::kPaper.nu, 0};
  if (median < std::max(defaults::kBlendLeastRows, n_classes / 2)) return {1, 0};
  return {1, std::min(std::sqrt(median) / defaults::kBlendRootRowsPerDeviation,
                      defaults::kBlendMostDeviation)};
}

// A class with no rows takes no part in the log loss, or its offset would sink to explain that.
Vector log_shares(const Samples& samples, const Vector& costs) {
  constexpr double kVanishing = -200;
  const Vector priors = log_priors(samples.labels, costs, samples.n_classes);
  Vector shares(samples.n_classes, kVanishing);
  for (const Index label : samples.labels) shares[label] = priors[label];
  return shares;
}

}  // namespace

Vector share_out_offsets(const std::vector<Vector>& scores, Fusion& fusion) {
  const Index n = fusion.n_classes;
  const auto size = static_cast<double>(scores[0].size());
  Vector spreads;
  Vector totals(n);  // The mean over the rows of the weighted spreads of the sources present.
  for (Index m = 0; m < ssize(scores); ++m) {
    const double present = 1 - static_cast<double>(std::ranges::count(scores[m], 0.0)) / size;
    spreads.push_back(present > 0 ? std::sqrt(dot(scores[m], scores[m]) / (present * size)) : 0);
    for (Index l = 0; l < n; ++l) totals[l] += fusion.factor(l, m) * spreads[m] * present;
  }
  Vector shares(ssize(scores) * n);
  for (Index l = 0; l < n; ++l) {
    if (!(totals[l] > 1e-9)) continue;
    for (Index m = 0; m < ssize(scores); ++m)
      shares[m * n + l] = fusion.temperature * fusion.offsets[l] * spreads[m] / totals[l];
  }
  fusion.offsets.clear();
  return shares;
}

std::vector<Fusion> blend(const std::vector<Vector>& scores, const Samples& samples,
                          const Fuser& fuser, std::span<const std::optional<double>> pinned,
                          Team& team) {
  const Vector costs = tempered_costs(samples.labels, samples.weights, samples.n_classes);
  const Vector shares = log_shares(samples, costs);
  const Outcomes outcomes{samples.labels, costs, shares};
  const std::vector<Values> lines(scores.begin(), scores.end());
  const LogLossFit weighed = fit_source_weights(lines, outcomes, pinned, team);
  const bool has_pins = std::ranges::any_of(pinned, [](auto weight) { return weight > 0; });

  const WeightedScores weighted(scores, weighed.weights, samples.n_classes);
  const auto solve = [&](Setting setting, double& least_loss) {
    std::vector<Fusion> fusions = fuser.fuse(weighted, setting, team);
    for (Fusion& fusion : fusions) {
      fusion.link = Link::log;
      fusion.weights =
          over_all_sources(fusion.weights, weighted.kept(), samples.n_classes, ssize(scores), 1);
      fusion.source_weights = weighed.weights;
      fusion.offsets = weighed.offsets;
      fusion.temperature = 1;
      if (fusion.max_deviation == 0 && !has_pins) continue;
      const LogLossFit last = calibrate(fused_scores(scores, fusion), outcomes, 1, team);
      fusion.temperature = 1 / std::max(last.weights[0], 1e-6);
      fusion.offsets = last.offsets;
      least_loss = std::min(least_loss, last.loss);
    }
    return fusions;
  };

  // The margin can also grow by mere scale, when weight moves to the strongest source. So an
  // automatic deviation is kept only if it lowers the log loss too; else a third of it, or none.
  Setting setting = automatic_setting(samples);
  double loss = HUGE_VAL;
  for (int attempt = 0; attempt < 2; ++attempt, setting.max_deviation /= 3) {
    if (!fuser.chooses_deviation() || has_pins || setting.max_deviation == 0) break;
    std::vector<Fusion> fusions = solve(setting, loss);
    if (loss < weighed.loss - weighed.penalty || team.out_of_time()) return fusions;
  }
  setting.max_deviation = 0;
  return solve(setting, loss);
}

}  // namespace lindep
