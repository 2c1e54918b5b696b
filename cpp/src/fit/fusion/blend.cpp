#include "fit/fusion/blend.hpp"

#include <cmath>

#include "fit/defaults.hpp"
#include "fit/fusion/reweighting.hpp"
#include "model/members/members.hpp"
#include "numeric/elementary.hpp"

namespace lindep {
namespace {

// The centred scores of some sources, each times its weight.
class WeightedScores final : public Scores {
 public:
  WeightedScores(std::vector<HeldOutSource> sources, Vector weights, const Samples& samples)
      : sources_(std::move(sources)),
        weights_(std::move(weights)),
        every_sample_(up_to(samples.size())) {
    shape_ = {samples.size(), ssize(sources_), samples.n_classes, 0, {}};
  }

  [[nodiscard]] Positions lines(Index /*source*/) const override { return every_sample_; }

  void read(Index source, Positions numbers, double* out) const override {
    const Index n = shape_.n_classes;
    const Leads leads = sources_[source].leads;
    for (const Index j : numbers) {
      std::fill_n(out + shape_.width() - 4, 4, 0.0);
      double total = out[0] = 0;
      for (Index l = 1; l < n; ++l) total += out[l] = leads[(l - 1) * shape_.n_samples + j];
      const double mean = total / static_cast<double>(n);
      for (Index l = 0; l < n; ++l) out[l] = weights_[source] * (out[l] - mean);
      out += shape_.width();
    }
  }

 private:
  std::vector<HeldOutSource> sources_;
  Vector weights_;
  Indices every_sample_;
};

// A class's centred score is its lead less the row's mean lead, and each class has its own weight.
Vector fused_leads(std::span<const HeldOutSource> sources, const Fusion& fusion) {
  const Index n_classes = fusion.n_classes;
  Vector sum(sources.front().leads.size());
  const Index n = ssize(sum) / (n_classes - 1);
  for (Index m = 0; m < ssize(sources); ++m) {
    const double* leads = sources[m].leads.data();
    if (fusion.max_deviation == 0) {
      add_scaled(fusion.source_weights[m], leads, sum.data(), ssize(sum));
      continue;
    }
    Vector means(n);
    for (Index l = 1; l < n_classes; ++l)
      add_scaled(1 / static_cast<double>(n_classes), leads + (l - 1) * n, means.data(), n);
    for (Index l = 1; l < n_classes; ++l) {
      add_scaled(fusion.factor(l, m), leads + (l - 1) * n, &sum[(l - 1) * n], n);
      add_scaled(fusion.factor(0, m) - fusion.factor(l, m), means.data(), &sum[(l - 1) * n], n);
    }
  }
  return sum;
}

// The LP on the sources that have weight. If it leaves them no freedom, it needs only their sum.
std::vector<Fusion> fuse_weighted(const std::vector<HeldOutSource>& sources, const Vector& weights,
                                  const Samples& samples, const Fuser& fuser, Setting automatic,
                                  Team& team) {
  Indices kept = up_to(ssize(sources));
  std::erase_if(kept, [&](Index m) { return weights[m] == 0; });
  std::vector<Fusion> fusions;
  if (kept.empty() || fuser.is_sum_rule(automatic)) {
    Vector sum(sources.front().leads.size());
    for (const Index m : kept)
      add_scaled(weights[m], sources[m].leads.data(), sum.data(), ssize(sum));
    kept.clear();
    fusions = fuser.fuse(WeightedScores({{sum}}, {1}, samples), automatic, team);
  } else {
    fusions = fuser.fuse(WeightedScores(gather(sources, kept), gather(weights, kept), samples),
                         automatic, team);
  }
  for (Fusion& fusion : fusions) {
    fusion.weights = over_all_sources(fusion.weights, kept, samples.n_classes, ssize(sources), 1);
    fusion.source_weights = weights;
    fusion.link = Link::log;
  }
  return fusions;
}

// Two classes' weights act only by their sum, and the LP of very many takes long to gain nothing.
Setting automatic_setting(const Samples& samples) {
  const double median = samples.median_class_size();
  if (samples.n_classes == 2) return {defaults::kPaper.nu, 0};
  if (median < static_cast<double>(samples.n_classes) / 2 || !rule("LP of a blend")) return {1, 0};
  return {
      1,
      std::min(std::sqrt(median) / defaults::kRootRowsPerDeviation, defaults::kMostDeviation) / 3};
}

// A class with no rows takes no part in the log loss, or its offset would sink to explain that.
Vector log_shares(const Samples& samples, const Vector& costs) {
  const Vector priors = log_priors(samples.labels, costs, samples.n_classes);
  Vector shares(samples.n_classes, std::log(1e-90));
  for (const Index label : samples.labels) shares[label] = priors[label];
  return shares;
}

// The samples' lines. The sources' scores are held out, but the weights have seen each row, which
// by Akaike's argument takes their freedom off the summed log loss. Leaving a row out would lower
// its own class's score in proportion to its error, so all are lowered until they give that back.
Vector held_out_probabilities(const Vector& leads, const Fusion& fusion, const Samples& samples,
                              double freedom) {
  const Index n = samples.n_classes;
  const Vector intercepts = fusion.intercepts();
  Vector lines(samples.size() * n);
  double squared_errors = 1e-300;
  for (Index j = 0; j < samples.size(); ++j) {
    double* line = &lines[j * n];
    for (Index l = 0; l < n; ++l)
      line[l] = intercepts[l] + (l > 0 ? leads[(l - 1) * samples.size() + j] : 0);
    to_probabilities(intercepts, fusion.temperature, line);
    squared_errors += square(1 - line[samples.labels[j]]);
  }
  const double leverage = std::min(freedom / squared_errors, 2.0);
  for (Index j = 0; j < samples.size(); ++j) {
    double& own = lines[j * n + samples.labels[j]];
    const double lost = own * (1 - exp_negative(-leverage * (1 - own)));
    own -= lost;
    for (double& p : std::span(&lines[j * n], n)) p /= 1 - lost;
  }
  return lines;
}

}  // namespace

Vector share_out_offsets(std::span<const HeldOutSource> sources, Fusion& fusion) {
  const Index n = fusion.n_classes;
  Vector shares(ssize(sources) * n);
  for (Index l = 0; l < n; ++l) {
    double total = 0;  // The mean over the rows of the weighted spreads of the sources present.
    for (Index m = 0; m < ssize(sources); ++m)
      total += std::abs(fusion.factor(l, m)) * sources[m].spread * sources[m].present;
    for (Index m = 0; m < ssize(sources) && total > 1e-9; ++m) {
      shares[m * n + l] = fusion.temperature * fusion.offsets[l] *
                          std::copysign(sources[m].spread, fusion.factor(l, m)) / total;
    }
  }
  fusion.offsets.clear();
  return shares;
}

std::vector<FittedModel> blend(const std::vector<HeldOutSource>& sources, const Samples& samples,
                               const Fuser& fuser, Index max_sources, double copies, Team& team) {
  const Vector costs = tempered_costs(samples.labels, samples.weights, samples.n_classes);
  const Vector shares = log_shares(samples, costs);
  const Indices shuffled = samples.shuffled();
  const Outcomes outcomes{samples.labels, costs, shares, shuffled, copies};
  const LogLossFit weighed = fit_source_weights(sources, outcomes, max_sources, team);
  const bool has_pins = std::ranges::any_of(sources, &HeldOutSource::is_pinned_in);

  const auto recalibrate = [&](Fusion& fusion, const Outcomes& on) {
    const LogLossFit last = calibrate(fused_leads(sources, fusion), on, 1, team);
    fusion.temperature = 1 / std::max(last.weights[0], 1e-6);
    fusion.offsets = last.offsets;
    return last.loss;
  };
  // The fusions, and the least loss of any that had to be calibrated anew.
  const auto solve = [&](Setting setting) {
    std::pair result(fuse_weighted(sources, weighed.weights, samples, fuser, setting, team),
                     HUGE_VAL);
    for (Fusion& fusion : result.first) {
      fusion.offsets = weighed.offsets;
      fusion.temperature = 1;
      if (fusion.max_deviation > 0 || has_pins)
        result.second = std::min(result.second, recalibrate(fusion, outcomes));
    }
    return result;
  };

  // The margin can also grow by mere scale, when weight moves to the strongest source. So an
  // automatic deviation is kept only if it lowers the log loss too. It is tripled for as long as it
  // gains twice Akaike's penalty, as it does where sources are good at different classes.
  const auto n_weights = static_cast<double>(
      samples.n_classes * (ssize(sources) - std::ranges::count(weighed.weights, 0.0)));
  Setting setting = automatic_setting(samples);
  std::vector<Fusion> fusions;
  double gain_of_lp = fuser.chooses_deviation() ? 0 : n_weights / 4;
  for (double least = weighed.loss;
       setting.max_deviation > 0 && fuser.chooses_deviation() && !has_pins;
       setting.max_deviation *= 3) {
    auto [freer, loss] = solve(setting);
    const double gain = std::exchange(least, loss) - loss;
    gain_of_lp += std::max(gain, 0.0);
    if (gain > 0 || (team.out_of_time() && fusions.empty())) fusions = std::move(freer);
    if (!(gain > 2 * n_weights) || setting.max_deviation >= defaults::kMostDeviation ||
        team.out_of_time())
      break;
  }
  if (fusions.empty()) fusions = solve({setting.nu, 0}).first;

  // Probabilities must be calibrated for the true class sizes. Match scores are judged by their
  // likelihood ratios instead, for which the classes count more equally.
  const Vector true_shares = log_shares(samples, samples.weights);
  if (true_shares != shares && std::ranges::none_of(sources, &HeldOutSource::is_match_score)) {
    for (Fusion& fusion : fusions)
      recalibrate(fusion, {samples.labels, samples.weights, true_shares});
  }
  std::vector<FittedModel> models;
  for (Fusion& fusion : fusions) {
    fusion.reweighting = fit_reweighting(sources, weighed, fusion.temperature, samples);
    const double freedom =
        weighed.freedom + (fusion.max_deviation > 0 ? std::min(2 * gain_of_lp, n_weights) : 0);
    Vector held_out =
        held_out_probabilities(fused_leads(sources, fusion), fusion, samples, freedom);
    models.push_back(
        {.fusion = std::move(fusion), .layout = {}, .held_out_lines = std::move(held_out)});
  }
  return models;
}

}  // namespace lindep
