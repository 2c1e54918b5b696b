#include "fit/densities/lfdm.hpp"

#include "base/matrix.hpp"
#include "base/memory.hpp"
#include "fit/defaults.hpp"
#include "fit/densities/error_rule.hpp"
#include "fit/densities/feature_calibration.hpp"
#include "fit/densities/training.hpp"
#include "fit/fusion/importance.hpp"

namespace lindep {
namespace {

void require_room(const Fuser& fuser, const Columns& columns, Index n_settings, double bytes) {
  Scores::Shape used = columns.shape();
  const Index n_columns = used.n_sources;
  double n_lines = 0;
  for (Index k = 0; k < n_columns; ++k) {
    n_lines += static_cast<double>(columns.lines(k).size());
    used.n_sources -= static_cast<Index>(columns.empty(k));
  }
  // Each model has its weights by class, and again in padded lines by feature.
  const Index per_column = 12 + 8 * n_settings * (used.n_classes + used.width());
  require_room(used,
               fuser.bytes(used, n_lines) + bytes + static_cast<double>(n_columns * per_column));
}

// A factor for each source: of those in the order of their contrasts, one in so many stands for
// all.
Vector sampling_factors(const Vector& contrasts, Index n_sources, Index step) {
  Vector strengths(n_sources), factors(n_sources);
  for (Index e = 0; e < ssize(contrasts); e += n_sources)
    add_scaled(1, &contrasts[e], strengths.data(), n_sources);
  Indices order = up_to(n_sources);
  std::ranges::sort(order, {}, [&](Index k) { return strengths[k]; });
  for (Index i = step / 2; i < n_sources; i += step) factors[order[i]] = static_cast<double>(step);
  return factors;
}

// Turns the LP's sums into those without each sample's own kernel, as `scores` serves them from
// here on, and returns the sum rule's. Of very many sources, a sample tells what leaving out
// changes.
Vector leave_out(const std::vector<Fusion>& fusions, std::vector<Vector>& fused,
                 TrainingScores& scores, const Samples& samples, Team& team) {
  const Index n_sources = scores.shape().n_sources;
  const Index step = n_sources / (2 * defaults::kSampledRows);
  std::vector<Vector> weights;
  for (Index i = 0; i < ssize(fusions) && !scores.leaves_out(); ++i)
    weights.push_back(fusions[i].weights);
  weights.emplace_back(fusions.front().weights.size(), 1.0);
  const auto sums_of = [&](Index count) {
    return scores.weighted_sums(std::vector<Values>(weights.begin(), weights.begin() + count),
                                team);
  };
  if (step > 1) {
    const Vector factors =
        sampling_factors(scores.contrasts(samples, samples.weights, team), n_sources, step);
    for (Vector& own : weights) {
      for (Index e = 0; e < ssize(own); ++e) own[e] *= factors[e % n_sources];
    }
  }
  const std::vector<Vector> before =
      step > 1 && weights.size() > 1 ? sums_of(ssize(fusions)) : fused;
  scores.leave_each_out();
  std::vector<Vector> after = sums_of(ssize(weights));
  for (Index i = 0; i + 1 < ssize(after); ++i) {
    add_scaled(-1, before[i].data(), fused[i].data(), ssize(fused[i]));
    add_scaled(1, after[i].data(), fused[i].data(), ssize(fused[i]));
  }
  return std::move(after.back());
}

// The fusion has weights for the LP's sources. Without any `contrasts` there are no importances.
FittedModel model_of(Fusion fusion, const TrainingScores& scores, const Vector& contrasts) {
  const Indices& in_lp = scores.source_columns();
  const Index n_columns = scores.densities()->n_columns();
  Vector shares;
  if (ssize(contrasts) == ssize(fusion.weights))
    shares = over_all_sources(importances(contrasts, fusion.weights, fusion.n_classes), in_lp, 1,
                              n_columns, 0);
  fusion.sources = {std::make_shared<FeatureSources>(scores.densities(), fusion.link)};
  fusion.weights = over_all_sources(fusion.weights, in_lp, fusion.n_classes, n_columns, 1);
  fusion.report.n_fallbacks = scores.densities()->n_fallbacks;
  Layout layout = Layout::unnamed(n_columns, fusion.n_classes);
  return {std::move(fusion), std::move(layout), Importances::of(shares)};
}

}  // namespace

std::vector<FittedModel> fit_features(const MatrixView& x, const Samples& samples,
                                      const DensityPlan& densities, const WeightPlan& weights,
                                      const FusionOptions& options, Team& team,
                                      std::vector<Vector>* sums) {
  const Stopwatch clock;
  const Fuser fuser(samples, options);
  const Columns columns(x, samples, team);
  const auto scores = TrainingScores::fit(
      columns, densities,
      [&](double bytes) { require_room(fuser, columns, ssize(options.path), bytes); }, team);
  const double seconds = clock.seconds();

  ErrorRule choice = weights.follows_errors
                         ? ErrorRule::of(*scores, fuser.outcomes(), options, team)
                         : ErrorRule{weights.setting};
  std::vector<Vector> fused;
  std::vector<Fusion> fusions =
      fuser.fuse(*scores, choice.setting, team, choice.slack_costs, &fused);
  for (Fusion& fusion : fusions) fusion.link = densities.link.value_or(Link::linear);
  const Stopwatch afterwards;
  Vector contrasts;  // A fit that has no time for these passes goes without.
  team.attempt([&] {
    if (weights.calibrates && !team.out_of_time()) {
      if (choice.summed.empty()) choice.summed = leave_out(fusions, fused, *scores, samples, team);
      for (Index i = 0; i < ssize(fusions); ++i)
        calibrate_features(fused[i], choice.summed, fuser.outcomes(), ssize(fusions[i].weights),
                           0.5, weights.fits_offsets, fusions[i], team);
    }
    scores->leave_each_out();
    contrasts = scores->contrasts(samples, fuser.costs(), team);
  });
  fusions.front().report.seconds.posteriors = seconds + afterwards.seconds();
  if (sums != nullptr) std::ranges::move(fused, std::back_inserter(*sums));
  std::vector<FittedModel> models;
  models.reserve(fusions.size());
  for (Fusion& fusion : fusions) models.push_back(model_of(std::move(fusion), *scores, contrasts));
  return models;
}

std::pair<FittedModel, Vector> sum_features(const MatrixView& x, const Samples& samples,
                                            DensityPlan plan, Link link, Team& team) {
  const Columns columns(x, samples, team);
  std::tie(plan.link, plan.leave_one_out, plan.centre) = std::tuple(link, true, false);
  const auto scores = TrainingScores::fit(
      columns, plan, [&](double bytes) { require_room(columns.shape(), bytes); }, team);
  Fusion fusion = Fusion::sum_rule({}, samples.n_classes);
  fusion.link = link;
  fusion.weights.assign(samples.n_classes * scores->shape().n_sources, 1.0);
  fusion.report.converged = true;
  Vector sums = std::move(scores->weighted_sums(std::array{Values(fusion.weights)}, team).front());
  return {model_of(std::move(fusion), *scores, scores->contrasts(samples, samples.weights, team)),
          std::move(sums)};
}

std::shared_ptr<const Densities> fit_densities(const MatrixView& x, const Samples& samples,
                                               DensityPlan plan, double* posteriors, Team& team) {
  const Columns columns(x, samples, team);
  plan.link = std::nullopt;
  plan.centre = false;
  const auto require_room = [](double bytes) {
    require_memory(bytes, "Fitting the densities",
                   "Use fewer rows or features, or a wider bandwidth.");
  };
  const auto training = TrainingScores::fit(columns, plan, require_room, team);
  if (posteriors != nullptr) {
    // Rows without weight took no part, so they have nothing to leave out.
    if (samples.size() < x.rows)
      training->densities()->transform(x, std::nullopt, posteriors, team);
    training->write_tensor(samples.rows, posteriors, team);
  }
  return training->densities();
}

}  // namespace lindep
