#include "fit/plan/features.hpp"

#include "fit/defaults.hpp"
#include "fit/fusion/fuse.hpp"
#include "model/densities/rank_tables.hpp"

namespace lindep {
namespace {

struct WeightRecipe {
  std::string_view name;
  std::string_view summary;
  Link link;
  bool leaves_out;
  bool is_signed;
  double max_deviation;  // Zero to follow the errors.
};

// Leaving out makes a useless feature vote against each row's own class, which a negative weight
// would turn into a vote for it. Tied data keep positive weights: a value seen once could fit any
// row either way.
constexpr WeightRecipe kPaperRecipe{"paper's", "its LP, on the linear link",  Link::linear, true,
                                    false,     defaults::kPaper.max_deviation};
constexpr std::array kRecipeByRegime{
    WeightRecipe{"tall", "the log link, with the LP set from the errors on left-out rows",
                 Link::log, true, false, 0},
    WeightRecipe{"wide", "the linear link, with signed weights", Link::linear, false, true,
                 defaults::kSignedDeviation},
    WeightRecipe{"tied", "the linear link, with positive weights", Link::linear, false, false,
                 defaults::kMostDeviation}};

const FeatureSettings& lfdm_of(const Part& part) { return *part.settings.as<FeatureSettings>(); }

bool may_rank_all(const DensityOptions& density) {
  return density.ranks.value_or(true) && density.hold.value_or(true) &&
         density.bandwidth == Bandwidth::automatic;
}

// The values decide that, and never how they are stored.
std::vector<bool> voting_views(const Part& part) {
  std::vector<bool> votes;
  for (const Indices& view : part.data.layout.disjoint_views())
    votes.push_back(may_vote(part.settings) &&
                    !part.sparse_columns(view, defaults::kWideView).empty() && rule("votes"));
  return votes;
}

Indices columns_of_dense_views(const Part& part, const std::vector<bool>& votes) {
  Indices columns;
  for (Index v = 0; const Indices& view : part.data.layout.disjoint_views()) {
    if (!votes[v++]) columns.insert(columns.end(), view.begin(), view.end());
  }
  sort_unique(columns);
  return columns;
}

double columns_per_row(const Profile& profile, const Indices& varying) {
  return static_cast<double>(varying.size()) / static_cast<double>(profile.n_rows);
}

// Whether the classes differ clearly more in their spreads than in their locations. Ranks under a
// wide kernel would hide that.
bool differ_in_spread(const Part& part, const Indices& varying) {
  const double freedom = degrees_of_freedom(part.data.samples);
  double location = 0, spread = 0, squares = 0;
  for (const Index k : part.profile.evidence.empty() ? Positions() : varying) {
    const Statistic own = part.profile.evidence[k];
    if (std::isnan(own.location) || own.spread == 0) continue;
    location += own.location - freedom;
    spread += own.spread - freedom;
    squares += square(own.spread - freedom);
  }
  return spread > 2 * location && spread > 3 * std::sqrt(squares) && rule("densities for spreads");
}

// What the columns would get if they were wide.
Regime regime_if_wide(const Part& part, const Indices& varying) {
  if (!may_rank_all(lfdm_of(part).density)) return Regime::tall;
  const Index n_tied = std::ranges::count_if(varying, [&](Index k) {
    return part.profile.fill(k) <= defaults::kSparseFill ||
           (!part.profile.evidence.empty() && part.profile.evidence[k].tied > 0);
  });
  if (2 * n_tied > ssize(varying) && rule("tied recipe")) return Regime::tied;
  return differ_in_spread(part, varying) || !rule("wide recipe") ? Regime::tall : Regime::wide;
}

const WeightRecipe& recipe_for(Regime regime, const FeatureSettings& asked,
                               const FusionOptions& options) {
  const auto of = [](Regime own) -> const WeightRecipe& {
    return kRecipeByRegime.at(static_cast<int>(own));
  };
  const std::optional<bool> leaves_out = asked.density.leave_one_out;
  const bool is_paper = asked.density.shrinkage == 0.0;
  if (asked.signed_weights == true) return of(Regime::wide);
  if (is_paper || !frees_weights(options.path.front()))
    return !is_paper && options.link == Link::log && leaves_out != false ? of(Regime::tall)
                                                                         : kPaperRecipe;
  if (leaves_out == true) return of(Regime::tall);
  if (regime == Regime::tall) return leaves_out == false ? kPaperRecipe : of(regime);
  return of(asked.signed_weights == false ? Regime::tied : regime);
}

// A score sums the errors of every feature's density. So the more features there are for a class's
// rows, the more it pays to widen the kernels, and to shrink towards the prior.
DensityPlan plan_densities(const Part& part, const Indices& varying, Regime regime) {
  const DensityOptions& density = lfdm_of(part).density;
  const double rows_per_class =
      static_cast<double>(part.profile.n_rows) / static_cast<double>(part.data.samples.n_classes);
  const double widening =
      std::clamp(std::sqrt(static_cast<double>(varying.size()) / rows_per_class), 1.0,
                 defaults::kMostWidening);
  const bool is_automatic = density.bandwidth == Bandwidth::automatic;
  DensityPlan plan{.options = &density};
  plan.shrinkage = density.shrinkage.value_or(
      std::lerp(defaults::kLeastShrinkage, defaults::kMostShrinkage,
                rule("more shrinkage") ? std::min(widening - 1, 1.0) : 0));
  plan.shrinks_by_gaps = !density.shrinkage;
  plan.hold = density.hold.value_or(plan.shrinkage > 0);
  plan.ranks = density.ranks.value_or(regime != Regime::tall);
  require(density.hold != false || !plan.ranks,
          "ranks hold their value beyond the training range, so extrapolation cannot be 'prior'");
  plan.ranks_skewed = !density.ranks && may_rank_all(density) && plan.shrinkage > 0;
  if (is_automatic && !plan.ranks && !differ_in_spread(part, varying) && rule("widening"))
    plan.widening = widening;
  if (is_automatic && plan.ranks) {
    plan.rank_rule =
        regime_if_wide(part, varying) == Regime::tied
            ? RankRule{.factor = 0, .least = defaults::kTiedRankBandwidth}
            : RankRule{.factor = defaults::kRankWidening * normal_factor(rows_per_class),
                       .least = kNarrowestTabled};
  }
  return plan;
}

// Once all the rows outside the largest class fit inside the margin, the LP does best by ignoring
// them. Signed weights can separate any rows, so only nu keeps them from fitting a few.
double nu_for(const Samples& samples, const FusionOptions& options, bool is_signed) {
  const auto n_rivals = static_cast<double>(samples.n_classes - 1);
  const double largest = std::exp(std::ranges::max(Fuser(samples, options).log_priors()));
  const double by_rivals = is_signed && n_rivals > 9 && rule("nu by rivals")
                               ? defaults::kSignedNuPerRival * (n_rivals - 9)
                               : 0;
  return (defaults::kPaper.nu + by_rivals) * std::max((n_rivals + 1 - largest) / n_rivals, 0.1);
}

// Also returns the block's recipe in words.
std::pair<FeaturePlan::Block, std::string> plan_block(const Part& part, Indices columns,
                                                      std::optional<Regime> given,
                                                      const FusionOptions& options) {
  const FeatureSettings& asked = lfdm_of(part);
  const Indices varying = part.profile.varying(columns);
  const Regime regime = given ? *given
                        : columns_per_row(part.profile, varying) >= 1
                            ? regime_if_wide(part, varying)
                            : Regime::tall;
  const WeightRecipe& recipe = recipe_for(regime, asked, options);
  DensityPlan densities = plan_densities(part, varying, regime);
  const bool calibrates = densities.shrinkage > 0;
  densities.categorical = indices_among(part.data.categorical, columns);
  densities.link = options.link.value_or(recipe.link);
  densities.leave_one_out = asked.density.leave_one_out.value_or(recipe.leaves_out);
  densities.centre = asked.density.centre.value_or(calibrates && recipe.is_signed);
  const WeightPlan weights{
      .setting = {nu_for(part.data.samples, options, recipe.is_signed), recipe.max_deviation,
                  recipe.is_signed},
      .follows_errors = recipe.max_deviation == 0,
      .calibrates = calibrates,
      .fits_offsets = calibrates && (&recipe != &kPaperRecipe || densities.centre)};
  const char* axis = densities.ranks ? "ranks"
                     : densities.ranks_skewed
                         ? "values, or of ranks where those separate the classes better"
                         : "values";
  std::string text =
      message("The ", recipe.name, " recipe: densities of ", axis, ", and ", recipe.summary, ".");
  FeaturePlan::Block block{std::move(columns), std::move(densities), weights};
  return {std::move(block), std::move(text)};
}

// In a sparse view, the fullest columns keep their densities.
double fullest_voter(const Part& part, const Indices& view) {
  Vector fills;
  for (const Index k : view) {
    if (part.profile.fill(k) > defaults::kSparseFill) fills.push_back(part.profile.fill(k));
  }
  const Index rows_per_class = part.profile.n_rows / part.data.samples.n_classes;
  const Index n_dense =
      rule("densities of common words") ? rows_per_class / defaults::kRowsPerColumn : 0;
  if (ssize(fills) <= n_dense) return defaults::kSparseFill;
  std::nth_element(fills.begin(), fills.begin() + n_dense, fills.end(), std::greater());
  return std::min(fills[n_dense], defaults::kFullColumn);
}

}  // namespace

bool may_vote(const FitSettings& settings) {
  if (settings.as<MemberSettings>() != nullptr) return true;
  const auto& [density, signed_weights, only_densities] = *settings.as<FeatureSettings>();
  return !only_densities && density.bandwidth == Bandwidth::automatic &&
         density.kernel == Kernel::gaussian && !density.shrinkage && !density.exact &&
         !density.ranks && !density.hold && density.centre != true &&
         density.leave_one_out != false && signed_weights != true;
}

bool needs_evidence(const Part& part) {
  const DensityOptions& density = lfdm_of(part).density;
  const Index n_dense = ssize(columns_of_dense_views(part, voting_views(part)));
  return part.profile.evidence.empty() && density.bandwidth == Bandwidth::automatic &&
         (n_dense * part.data.samples.n_classes > part.profile.n_rows || density.ranks == true);
}

std::vector<Regimes> regimes_of(const Part& part) {
  const std::vector<bool> votes = voting_views(part);
  const Indices varying = part.profile.varying(columns_of_dense_views(part, votes));
  const double ratio = columns_per_row(part.profile, varying);
  const std::string shape =
      message(varying.size(), " dense columns vary, in ", part.profile.n_rows, " rows");
  const Regimes tall{votes, Regime::tall, shape};
  if (ratio < defaults::kNearlyWide[0]) return {tall};
  const Regimes wide{votes, regime_if_wide(part, varying), shape};
  if (wide.dense == Regime::tall && may_rank_all(lfdm_of(part).density))
    return {{votes, Regime::tall, message(shape, ", and the classes differ in their spreads")}};
  if (wide.dense == Regime::tall || ratio > defaults::kNearlyWide[1]) return {wide};

  const Regimes& nearer = ratio < 1 ? tall : wide;
  if (!may_vote(part.settings) || lfdm_of(part).density.leave_one_out ||
      std::ranges::count(votes, true) > 0)
    return {nearer};
  const FusionOptions& fusion = part.settings.fusion;
  const auto [nu, max_deviation] = fusion.path.front();
  if (!nu && !max_deviation && !fusion.link && rule("held-out choice of recipe"))
    return {nearer, ratio < 1 ? wide : tall};
  // A whole setting names its recipe, so that a model's own gives that model again.
  if (nu && max_deviation && fusion.link == Link::log) return {tall};
  return {nu && max_deviation > defaults::kPaper.max_deviation && fusion.link ? wide : nearer};
}

bool has_many_relatives(const Part& part) {
  const auto* lfdm = part.settings.as<FeatureSettings>();
  return (lfdm == nullptr || lfdm->density.shrinkage != 0.0) &&
         static_cast<double>(part.related.n_sets) <
             defaults::kUnrelatedShare * static_cast<double>(part.data.samples.size()) &&
         rule("folds for related rows");
}

bool frees_weights(FusionOptions::Choice choice) {
  return choice.max_deviation.value_or(HUGE_VAL) > defaults::kPaper.max_deviation;
}

FeaturePlan::FeaturePlan(const Part& part, const Regimes& regimes, const FusionOptions& options) {
  std::vector<Indices> views = part.data.layout.disjoint_views();
  Indices fullest;
  for (Index v = 0; v < ssize(views); ++v) {
    if (!regimes.votes[v]) continue;
    const double most = fullest_voter(part, views[v]);
    const Index n_dense = std::erase_if(views[v], [&](std::int32_t k) {
      const bool votes = part.profile.fill(k) <= most && index_of(k, part.data.categorical) < 0;
      if (!votes) fullest.push_back(k);
      return !votes;
    });
    notes.push_back({v, message("The sparse recipe: ", views[v].size(),
                                " columns vote, since few of their cells are filled.")});
    if (n_dense > 0)
      notes.push_back(
          {v, message(n_dense, " get densities, since they are the fullest or hold levels.")});
    if (!views[v].empty()) voting.push_back(std::move(views[v]));
  }
  Indices columns = columns_of_dense_views(part, regimes.votes);
  if (voting.empty() && !fullest.empty()) {
    columns = up_to(part.data.x.columns);
    fullest.clear();
  }
  if (!columns.empty()) {
    auto [block, text] = plan_block(part, std::move(columns), regimes.dense, options);
    dense.push_back(std::move(block));
    notes.push_back({Note::kWholeFit, message(regimes.reason, ".")});
    for (Index v = 0; v < ssize(views); ++v) {
      if (!regimes.votes[v] && !views[v].empty()) notes.push_back({v, text});
    }
  }
  sort_unique(fullest);
  if (!fullest.empty())
    dense.push_back(plan_block(part, std::move(fullest), std::nullopt, options).first);
}

}  // namespace lindep
