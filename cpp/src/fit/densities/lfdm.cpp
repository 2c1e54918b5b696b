#include "fit/densities/lfdm.hpp"

#include "base/matrix.hpp"
#include "base/memory.hpp"
#include "fit/densities/feature_calibration.hpp"
#include "fit/densities/feature_defaults.hpp"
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

void calibrate(std::vector<Fusion>& fusions, const TrainingScores& scores, const Outcomes& outcomes,
               bool with_offsets, Team& team) {
  const Vector ones(fusions.front().weights.size(), 1.0);
  std::vector<Values> weights{ones};
  for (const Fusion& fusion : fusions) weights.emplace_back(fusion.weights);

  const std::vector<Vector> sums = scores.weighted_sums(weights, team);
  for (Index i = 0; i < ssize(fusions); ++i)
    calibrate_features(sums[i + 1], sums[0], outcomes, with_offsets, fusions[i], team);
}

// The path's settings share one set of training scores.
std::vector<FittedModel> fit_alike(const MatrixView& x, const Samples& samples,
                                   const DensityOptions& density, const FusionOptions& options,
                                   Team& team) {
  const Stopwatch clock;
  const Fuser fuser(samples, options);
  validate_structure(x);
  const Columns columns(x, samples, team);
  const FeatureDefaults automatic(columns, density, options, team);
  const Link link = automatic.plan().link.value();
  const auto scores = TrainingScores::fit(
      columns, automatic.plan(),
      [&](double bytes) { require_room(fuser, columns, ssize(options.path), bytes); }, team);
  const double seconds = clock.seconds();

  const auto [setting, slack_costs] = automatic.setting(*scores, fuser.outcomes(), team);
  std::vector<Fusion> fusions = fuser.fuse(*scores, setting, team, slack_costs);
  for (Fusion& fusion : fusions) fusion.link = link;
  const Stopwatch afterwards;
  scores->leave_each_out();
  Vector contrasts;  // A fit that has no time for these passes goes without.
  team.attempt([&] {
    if (automatic.calibrates() && !team.out_of_time())
      calibrate(fusions, *scores, fuser.outcomes(), automatic.fits_offsets(), team);
    contrasts = class_contrasts(*scores, samples, fuser.costs(), team);
  });
  const Indices& in_lp = scores->source_columns();
  fusions.front().report.seconds.posteriors = seconds + afterwards.seconds();
  std::vector<FittedModel> models;
  for (Fusion& fusion : fusions) {
    Vector shares;
    if (ssize(contrasts) == ssize(fusion.weights)) {
      shares = over_all_sources(importances(contrasts, fusion.weights, samples.n_classes), in_lp, 1,
                                x.columns, 0);
    }
    fusion.sources = {std::make_shared<FeatureSources>(scores->densities(), link)};
    fusion.weights = over_all_sources(fusion.weights, in_lp, samples.n_classes, x.columns, 1);
    fusion.report.n_fallbacks = scores->densities()->n_fallbacks;
    models.push_back(
        {std::move(fusion), Layout::unnamed(x.columns, samples.n_classes), std::move(shares)});
  }
  return models;
}

}  // namespace

std::vector<FittedModel> fit_features(const MatrixView& x, const Samples& samples,
                                      const DensityOptions& density, const FusionOptions& options,
                                      Team& team) {
  std::vector<FittedModel> models;
  FusionOptions alike = options;
  for (auto first = options.path.begin(); first != options.path.end(); first += ssize(alike.path)) {
    const auto differs = [&](auto choice) {
      return frees_weights(choice) != frees_weights(*first);
    };
    alike.path.assign(first, std::find_if(first, options.path.end(), differs));
    std::ranges::move(fit_alike(x, samples, density, alike, team), std::back_inserter(models));
  }
  return models;
}

std::shared_ptr<const Densities> fit_densities(const MatrixView& x, const Samples& samples,
                                               const DensityOptions& options, double* posteriors,
                                               Team& team) {
  validate_structure(x);
  const Columns columns(x, samples, team);
  DensityPlan plan = FeatureDefaults(columns, options, {}, team).plan();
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
