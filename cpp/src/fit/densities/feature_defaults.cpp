#include "fit/densities/feature_defaults.hpp"

#include <cmath>

#include "fit/defaults.hpp"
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
                                 const FusionOptions& fusion, Team& team) {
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
  plan_.link = fusion.link.value_or(Link::linear);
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
  const bool wide =
      calibrates() && frees_weights(fusion.path.front()) && plan_.rank_rule && n_varying >= n;
  signed_weights_ = fusion.signed_weights.value_or(wide && !seen.mostly_tied &&
                                                   !density.leave_one_out.value_or(false));
  plan_.leave_one_out = density.leave_one_out.value_or(!wide && !signed_weights_);
  plan_.centre = density.centre.value_or(calibrates() && signed_weights_);
  fits_offsets_ = calibrates() && (wide || plan_.centre);
  max_deviation_ =
      signed_weights_ ? defaults::kSignedDeviation : defaults::kPaper.max_deviation + wideness;
}

// nu falls with the share of the rows outside the largest class: once all of those fit inside the
// margin, the LP does best by ignoring them.
Setting FeatureDefaults::setting(Values log_priors) const {
  const auto n_classes = static_cast<double>(log_priors.size());
  const double others = (n_classes - std::exp(std::ranges::max(log_priors))) / (n_classes - 1);
  return {defaults::kPaper.nu * std::max(others, 0.1), max_deviation_, signed_weights_};
}

}  // namespace lindep
