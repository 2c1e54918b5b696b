#include "fit/fusion/source_weights.hpp"

#include <cmath>

#include "base/samples.hpp"
#include "fit/defaults.hpp"

namespace lindep {
namespace {

// The loss is a sum over rows, so this gain is far below its sampling error.
constexpr double kRoughGain = 0.05;

double offset_precision(const Outcomes& outcomes) {
  return outcomes.n_classes() == 2 ? defaults::kBinaryOffsetPrecision : defaults::kOffsetPrecision;
}

// Some rows of each class. They keep the classes' shares of the costs.
class PilotRows {
 public:
  PilotRows(const Outcomes& all, Index per_class)
      : all_(all),
        rows_(first_of_each_class(all.shuffled.empty()
                                      ? up_to(all.n_rows())
                                      : Indices(all.shuffled.begin(), all.shuffled.end()),
                                  all.labels, all.n_classes(), per_class)),
        labels_(rows_.size()),
        costs_(rows_.size()) {
    Vector wanted(all.n_classes());
    Vector found(all.n_classes());
    for (Index i = 0; i < all.n_rows(); ++i) wanted[all.labels[i]] += all.costs[i];
    for (Index i = 0; i < ssize(rows_); ++i) {
      labels_[i] = all.labels[rows_[i]];
      found[labels_[i]] += costs_[i] = all.costs[rows_[i]];
    }
    for (Index i = 0; i < ssize(rows_); ++i) costs_[i] *= wanted[labels_[i]] / found[labels_[i]];
  }

  [[nodiscard]] Outcomes outcomes() const {
    return {labels_, costs_, all_.log_priors, {}, all_.copies};
  }

  [[nodiscard]] Vector take(Leads leads) const {
    Vector some;
    some.reserve(ssize(rows_) * (all_.n_classes() - 1));
    for (Index first = 0; first < ssize(leads); first += all_.n_rows()) {
      for (const Index i : rows_) some.push_back(leads[first + i]);
    }
    return some;
  }

 private:
  Outcomes all_;
  Indices rows_, labels_;
  Vector costs_;
};

// Whether the plain sum of some sources gains more in log loss than chance gives.
bool beats_chance_together(std::span<const HeldOutSource> sources, const PilotRows& pilot,
                           Team& team) {
  Vector sum(pilot.outcomes().n_rows() * (pilot.outcomes().n_classes() - 1));
  for (const HeldOutSource& source : sources)
    add_scaled(1 / source.spread, pilot.take(source.leads).data(), sum.data(), ssize(sum));
  const LogLossFit fit =
      calibrate(sum, pilot.outcomes(), 1 / static_cast<double>(sources.size()), team);
  return loss_of_priors(pilot.outcomes()) - fit.loss >
         pilot.outcomes().copies * defaults::kGainByChance / 2;
}

// A source that is useless alone may yet cancel the best one's errors. This is then the size of its
// weight, for a weight of 1 on the best; and otherwise zero.
double cancelling_weight(const HeldOutSource& source, const Vector& best, const LogLossFit& alone,
                         const PilotRows& pilot, double least_gain, Team& team) {
  const Vector own = pilot.take(source.leads);
  const std::array<Leads, 2> pair{best, own};
  const LogLossFit fit =
      Newton(pair, pilot.outcomes(), offset_precision(pilot.outcomes()), team)
          .minimise({{{alone.weights[0]}, {0, square(source.spread) / 100, true}}}, kRoughGain);
  const bool cancels =
      fit.weights[0] > 0 && fit.weights[1] < 0 && alone.loss - fit.loss > least_gain;
  return cancels && rule("cancelling sources") ? -fit.weights[1] / fit.weights[0] : 0;
}

// Each source's factor when it is alone. It is zero for one that is useless.
Vector factors_alone(const std::vector<HeldOutSource>& sources, const Outcomes& outcomes,
                     Team& team) {
  const PilotRows pilot(outcomes, defaults::kSampledRows);
  const double baseline = loss_of_priors(pilot.outcomes());
  Vector factors(sources.size());
  Vector gains(sources.size());
  for (Index m = 0; m < ssize(sources); ++m) {
    team.announce("weigh", static_cast<double>(m) / static_cast<double>(2 * sources.size()));
    if (sources[m].pinned_weight == 0 || !(sources[m].spread > 1e-90)) continue;
    const LogLossFit alone =
        calibrate(pilot.take(sources[m].leads), pilot.outcomes(), 1 / sources[m].spread, team);
    factors[m] = alone.weights[0];
    gains[m] = (baseline - alone.loss) / outcomes.copies;
  }
  const double by_luck =
      std::log(static_cast<double>(sources.size())) + defaults::kGainByChance / 2;
  Indices weak = up_to(ssize(sources));
  std::erase_if(weak, [&](Index m) { return gains[m] > by_luck || !(sources[m].spread > 1e-90); });
  if (weak.empty()) return factors;
  const bool are_useful =
      beats_chance_together(gather(sources, weak), pilot, team) || !rule("drop useless sources");
  const Index best = std::ranges::max_element(gains) - gains.begin();
  const Vector leading = pilot.take(sources[best].leads);
  const LogLossFit alone{{factors[best]}, {}, baseline - gains[best]};
  // Where few rows leave even the best source little gain, less is asked of the others.
  const double share = gains[best] > by_luck ? gains[best] / (10 * defaults::kGainByChance) : 1;
  for (const Index m : weak) {
    factors[m] = gains[m] > (are_useful ? 0 : share * by_luck) ? factors[m] : 0;
    if (gains[best] > by_luck && sources[m].may_be_negative && sources[m].pinned_weight != 0)
      factors[m] = std::max(
          factors[m], factors[best] * cancelling_weight(sources[m], leading, alone, pilot,
                                                        by_luck + defaults::kGainByChance, team));
  }
  return factors;
}

// Writes a source's scores less their class means, scaled to a length of 1.
void write_residuals(Vector leads, const Outcomes& outcomes, float* out) {
  const Index n = outcomes.n_rows();
  Vector counts(outcomes.n_classes());
  for (const Index label : outcomes.labels) ++counts[label];
  Vector row_sums(n);
  for (Index first = 0; first < ssize(leads); first += n) {
    Vector means(counts.size());
    for (Index i = 0; i < n; ++i) means[outcomes.labels[i]] += leads[first + i];
    for (Index i = 0; i < n; ++i)
      row_sums[i] += leads[first + i] -= means[outcomes.labels[i]] / counts[outcomes.labels[i]];
  }
  // This gives leads the products of centred scores, so that the first class is like any other.
  const auto n_classes = static_cast<double>(counts.size());
  for (Index first = 0; first < ssize(leads); first += n)
    add_scaled(-1 / (n_classes + std::sqrt(n_classes)), row_sums.data(), &leads[first], n);
  const double scale = 1 / std::max(std::sqrt(dot(leads, leads)), 1e-200);
  for (Index e = 0; e < ssize(leads); ++e) out[e] = static_cast<float>(scale * leads[e]);
}

// One over each source's number of copies. Near-copies, whose errors correlate, count in part.
Vector votes_of(std::span<const Leads> scores, const Outcomes& outcomes, Team& team) {
  constexpr Index kTile = 64;
  const Index n = ssize(scores);
  const PilotRows pilot(outcomes, std::max<Index>(defaults::kPilotRows / outcomes.n_classes(), 3));
  const Index depth = pilot.outcomes().n_rows() * (outcomes.n_classes() - 1);
  const Buffer<float> residuals(n * depth);
  for (Index m = 0; m < n; ++m)
    write_residuals(pilot.take(scores[m]), pilot.outcomes(), &residuals[m * depth]);
  Vector votes(n, 1);
  if (!rule("copies share a vote")) return votes;
  std::vector<float> correlations(kTile * n);
  for (Index first = 0; first < n; first += kTile) {
    team.poll();
    const Index end = std::min(first + kTile, n);
    line_products<float>({&residuals[first * depth], end - first, depth},
                         {residuals.data(), end, depth}, depth, correlations.data(), n);
    for (Index m = first; m < end; ++m) {
      for (Index k = 0; k < m; ++k) {
        const double distance = 1 - correlations[(m - first) * n + k];
        const double likeness = distance < 1e-5 ? 1 : std::exp(-distance / defaults::kCopyDistance);
        votes[m] += likeness;
        votes[k] += likeness;
      }
    }
  }
  for (double& vote : votes) vote = 1 / vote;
  return votes;
}

// Steps 2 to 4, for sources that are useful or pinned.
class JointFit {
 public:
  JointFit(std::vector<HeldOutSource> sources, Vector factors, const Outcomes& outcomes, Team& team)
      : sources_(std::move(sources)),
        factors_(std::move(factors)),
        scores_(all_leads(sources_)),
        votes_(votes_of(scores_, outcomes, team)),
        newton_(scores_, outcomes, offset_precision(outcomes), team) {
    Vector sum(scores_.front().size());
    for (Index m = 0; m < ssize(scores_); ++m)
      add_scaled(votes_[m] * factors_[m], scores_[m].data(), sum.data(), ssize(sum));
    const double n_votes = std::reduce(votes_.begin(), votes_.end());
    common_ = calibrate(sum, outcomes, 1 / n_votes, team).weights[0];
    if (rule("prior by evidence")) choose_width();
    if (std::ranges::any_of(sources_, &HeldOutSource::may_be_negative) &&
        newton_.forecast(priors(Signs::none)).minimum -
                newton_.forecast(priors(Signs::allowed)).minimum >
            defaults::kGainByChance &&
        rule("negative weights"))
      signs_ = Signs::allowed;
  }

  // A weight that the rows hardly move from its prior adds little volume, and little freedom.
  LogLossFit fit() {
    LogLossFit fit = newton_.minimise(priors(signs_), 1e-4);
    fit.freedom =
        std::min(static_cast<double>(ssize(sources_) - std::ranges::count(fit.weights, 0.0)),
                 2 * newton_.forecast(priors(Signs::all)).volume);
    return fit;
  }
  Indices best_sources(Index count) { return newton_.best_sources(priors(signs_), count); }

 private:
  enum class Signs : std::uint8_t { none, allowed, all };

  static std::vector<Leads> all_leads(const std::vector<HeldOutSource>& sources) {
    std::vector<Leads> leads(sources.size());
    std::ranges::transform(sources, leads.begin(), &HeldOutSource::leads);
    return leads;
  }

  // The common factor is uncertain by its own size.
  [[nodiscard]] WeightPriors priors(Signs signs) const {
    WeightPriors all{{}, 1};
    for (Index m = 0; m < ssize(sources_); ++m) {
      const std::optional<double> pinned = sources_[m].pinned_weight;
      const double variance = votes_[m] * square(defaults::kWeightWidths.at(width_) * factors_[m]);
      all.each.push_back(
          {pinned.value_or(common_ * votes_[m] * factors_[m]), pinned ? HUGE_VAL : 1 / variance,
           signs == Signs::all || (signs == Signs::allowed && sources_[m].may_be_negative)});
    }
    return all;
  }

  // Laplace's approximation holds where no weight is at a bound, so all signs are allowed here.
  void choose_width() {
    const auto cost = [&](Index width) {
      const Index kept = std::exchange(width_, width);
      const Newton::Forecast forecast = newton_.forecast(priors(Signs::all));
      width_ = kept;
      return forecast.minimum + forecast.volume;
    };
    const Index n_widths = ssize(defaults::kWeightWidths);
    for (Index direction = 0, start = -1; start != width_;) {
      start = width_;
      newton_.minimise(priors(Signs::all), kRoughGain);
      double least = cost(width_);
      for (const Index step : {1, -1}) {
        for (Index next = width_ + step; direction != -step && 0 <= next && next < n_widths;
             next += step) {
          const double trial = cost(next);
          if (!(trial < least)) break;
          least = trial;
          width_ = next;
          direction = step;
        }
      }
    }
  }

  std::vector<HeldOutSource> sources_;
  Vector factors_;
  std::vector<Leads> scores_;
  Vector votes_;
  Newton newton_;
  double common_ = 0;
  Index width_ = 1;
  Signs signs_ = Signs::none;
};

// If no source beats chance, as can happen with very few rows, they keep a small weight.
LogLossFit fit_offsets_alone(std::span<const HeldOutSource> sources, const Outcomes& outcomes,
                             Index max_sources, Team& team) {
  Index n_free = max_sources - std::ranges::count_if(sources, &HeldOutSource::is_pinned_in);
  const auto n_voters = static_cast<double>(std::min(ssize(sources), max_sources));
  Vector weights;
  Vector sum(sources.front().leads.size());
  for (const HeldOutSource& source : sources) {
    const bool votes = !source.pinned_weight && source.spread > 1e-90 && n_free > 0;
    n_free -= static_cast<Index>(votes);
    weights.push_back(votes ? defaults::kSpreadAtChance / source.spread / n_voters
                            : source.pinned_weight.value_or(0));
    add_scaled(weights.back(), source.leads.data(), sum.data(), ssize(sum));
  }
  const std::array<Leads, 1> fused{sum};
  LogLossFit fit =
      Newton(fused, outcomes, offset_precision(outcomes), team).minimise({{{1, HUGE_VAL}}});
  fit.weights = std::move(weights);
  return fit;
}

}  // namespace

LogLossFit calibrate(Leads scores, const Outcomes& outcomes, double start, Team& team) {
  return Newton({&scores, 1}, outcomes, offset_precision(outcomes), team).minimise({{{start}}});
}

LogLossFit fit_source_weights(const std::vector<HeldOutSource>& sources, const Outcomes& outcomes,
                              Index max_sources, Team& team) {
  const Vector factors = factors_alone(sources, outcomes, team);
  if (std::ranges::max(factors) == 0)
    return fit_offsets_alone(sources, outcomes, max_sources, team);
  Indices kept = up_to(ssize(sources));
  std::erase_if(kept, [&](Index m) { return sources[m].pinned_weight.value_or(factors[m]) == 0; });
  while (true) {
    JointFit joint(gather(sources, kept), gather(factors, kept), outcomes, team);
    LogLossFit fit = joint.fit();
    if (ssize(kept) - std::ranges::count(fit.weights, 0.0) > max_sources) {
      kept = gather(kept, joint.best_sources(max_sources));
      continue;
    }
    const Vector of_kept = std::exchange(fit.weights, Vector(sources.size()));
    scatter(of_kept, kept, fit.weights);
    fit.alone = factors;
    // Those that were dropped show about how many were kept by luck, each with half a freedom.
    fit.freedom += static_cast<double>(std::min(ssize(sources) - ssize(kept), ssize(kept))) / 2;
    return fit;
  }
}

}  // namespace lindep
