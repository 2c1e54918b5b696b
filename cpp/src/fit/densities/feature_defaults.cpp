#include "fit/densities/feature_defaults.hpp"

#include <cmath>

#include "fit/defaults.hpp"
#include "fit/densities/error_rule.hpp"
#include "fit/densities/survey.hpp"
#include "model/densities/rank_tables.hpp"

namespace lindep {
namespace {

RankRule rank_rule(bool sparse, double rows_per_class) {
  if (sparse) return {.factor = 0, .least = defaults::kSparseRankBandwidth};
  return {.factor = defaults::kRankWidening * normal_factor(rows_per_class),
          .least = kNarrowestTabled};
}

}  // namespace

bool frees_weights(FusionOptions::Choice choice) {
  return choice.max_deviation.value_or(HUGE_VAL) > defaults::kPaper.max_deviation;
}

FeatureDefaults::FeatureDefaults(const Columns& columns, const DensityOptions& density,
                                 const FusionOptions& fusion, Team& team)
    : asked_(fusion.path.front()) {
  if (fusion.path.size() > 1)
    asked_ = {std::ranges::all_of(fusion.path, [](auto own) { return own.nu.has_value(); })
                  ? asked_.nu
                  : std::nullopt,
              std::nullopt};
  const Index n = columns.shape().n_samples;
  const double rows_per_class =
      static_cast<double>(n) / static_cast<double>(columns.shape().n_classes);
  const Indices varying = columns.varying(team);
  const Index n_varying = ssize(varying);

  // With few features for the rows, free weights would collapse onto one or two.
  const double widening = std::clamp<double>(
      std::sqrt(static_cast<double>(n_varying) / rows_per_class), 1, defaults::kMostWidening);
  const double wideness = std::min(widening - 1, 1.0);
  const bool no_rule = density.bandwidth == Bandwidth::automatic;
  plan_.options = &density;
  plan_.widening = no_rule ? widening : 1;
  plan_.shrinkage = density.shrinkage.value_or(
      std::lerp(defaults::kLeastShrinkage, defaults::kMostShrinkage, wideness));
  plan_.hold = density.hold.value_or(plan_.shrinkage > 0);

  // Once features outnumber rows, skew and outliers cost more than the tails tell, unless it is in
  // their spread that the classes differ.
  const bool may_hold = density.hold.value_or(true);
  const bool may_rank = density.ranks.value_or(no_rule && may_hold && n_varying >= n);
  const Survey seen = may_rank && no_rule ? survey(columns, varying, team) : Survey{};
  plan_.ranks = density.ranks.value_or(may_rank && (seen.mostly_tied || !seen.differ_in_spread));
  require(may_hold || !plan_.ranks,
          "ranks hold their value beyond the training range, so extrapolation cannot be 'prior'");
  if (plan_.ranks && no_rule) plan_.rank_rule = rank_rule(seen.mostly_tied, rows_per_class);

  // Leaving out makes a useless feature vote against each row's own class, which a negative weight
  // would turn into a vote for it. Sparse data keep positive weights: a word seen once could fit
  // any row either way.
  const bool is_free = calibrates() && frees_weights(fusion.path.front());
  const bool wide = is_free && plan_.rank_rule && n_varying >= n;
  signed_weights_ = fusion.signed_weights.value_or(wide && !seen.mostly_tied &&
                                                   !density.leave_one_out.value_or(false));
  plan_.leave_one_out = density.leave_one_out.value_or(!wide && !signed_weights_);
  plan_.centre = density.centre.value_or(calibrates() && signed_weights_);
  follows_errors_ = (is_free || (calibrates() && fusion.link == Link::log)) &&
                    plan_.leave_one_out && !signed_weights_;
  plan_.link = fusion.link.value_or(follows_errors_ ? Link::log : Link::linear);
  plan_.ranks_skewed = no_rule && may_hold && calibrates() && !density.ranks;
  plan_.shrinks_by_gaps = !density.shrinkage;
  fits_offsets_ = follows_errors_ || (calibrates() && (wide || plan_.centre));
  max_deviation_ =
      signed_weights_ ? defaults::kSignedDeviation : defaults::kPaper.max_deviation + wideness;
}

FeatureDefaults::Choice FeatureDefaults::setting(const TrainingScores& scores,
                                                 const Outcomes& outcomes, Team& team) const {
  const Index n_classes = ssize(outcomes.log_priors);
  const auto n_rivals = static_cast<double>(n_classes - 1);
  if (!follows_errors_) {
    // Once all the rows outside the largest class fit inside the margin, the LP does best by
    // ignoring them.
    const double others =
        (n_rivals + 1 - std::exp(std::ranges::max(outcomes.log_priors))) / n_rivals;
    const double by_rivals =
        signed_weights_ ? defaults::kSignedNuPerRival * std::max(n_rivals - 9, 0.0) : 0;
    return {{(defaults::kPaper.nu + by_rivals) * std::max(others, 0.1), max_deviation_,
             signed_weights_},
            {}};
  }
  Vector costs = tempered_costs(outcomes.labels, outcomes.costs, n_classes);
  const Vector ones(n_classes * scores.shape().n_sources, 1.0);
  Vector summed = scores.weighted_sums(std::array{Values(ones)}, team).front();
  const Setting setting = setting_by_errors(
      scores, summed, {outcomes.labels, costs, log_priors(outcomes.labels, costs, n_classes)},
      asked_, team);
  return {setting, std::move(costs), std::move(summed)};
}

}  // namespace lindep
