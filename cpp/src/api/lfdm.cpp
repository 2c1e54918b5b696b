#include "api/lfdm.hpp"

#include "base/matrix.hpp"
#include "base/memory.hpp"
#include "fusion/feature_calibration.hpp"
#include "fusion/feature_defaults.hpp"
#include "fusion/importance.hpp"
#include "fusion/rearrange.hpp"
#include "sources/density/training.hpp"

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
  fuser.require_room(used, n_lines, bytes + static_cast<double>(n_columns * per_column));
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

}  // namespace

std::vector<Fusion> fit_features(const MatrixView& x, const Samples& samples,
                                 const DensityOptions& density, const FusionOptions& options,
                                 Team& team) {
  const Stopwatch clock;
  const Fuser fuser(samples, options);
  validate_structure(x);
  const Columns columns(x, samples, team);
  const FeatureDefaults defaults(columns, density, options, team);
  const Link link = defaults.plan().link.value();
  const auto scores = TrainingScores::fit(
      columns, defaults.plan(),
      [&](double bytes) { require_room(fuser, columns, ssize(options.path), bytes); }, team);
  const double seconds = clock.seconds();

  std::vector<Fusion> fusions = fuser.fuse(*scores, defaults.setting(fuser.log_priors()), team);
  const Stopwatch afterwards;
  scores->leave_each_out();
  Vector contrasts;  // A fit that has no time for these passes goes without.
  team.attempt([&] {
    if (defaults.calibrates() && !team.out_of_time())
      calibrate(fusions, *scores, {samples.labels, fuser.costs(), fuser.log_priors()},
                defaults.fits_offsets(), team);
    contrasts = class_contrasts(*scores, samples, fuser.costs(), team);
  });
  const Indices& in_lp = scores->source_columns();
  for (Fusion& fusion : fusions) {
    if (ssize(contrasts) == ssize(fusion.weights)) {
      fusion.importances = over_all_sources(
          importances(contrasts, fusion.weights, samples.n_classes), in_lp, 1, x.columns, 0);
    }
    fusion.sources = {std::make_shared<FeatureSources>(scores->densities(), link)};
    fusion.link = link;
    fusion.weights = over_all_sources(fusion.weights, in_lp, samples.n_classes, x.columns, 1);
    fusion.report.n_fallbacks = scores->densities()->n_fallbacks;
  }
  fusions.front().report.seconds.posteriors = seconds + afterwards.seconds();
  return fusions;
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
