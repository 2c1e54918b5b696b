#include "api/lfdm.hpp"

#include "base/matrix.hpp"
#include "fusion/defaults.hpp"
#include "fusion/importance.hpp"
#include "sources/density/training.hpp"

namespace lindep {
namespace {

void require_room(const Fuser& fuser, const Columns& columns, Index n_settings) {
  Scores::Shape used = columns.shape();
  const Index n_columns = used.n_sources;
  double n_lines = 0;
  for (Index k = 0; k < n_columns; ++k) {
    n_lines += static_cast<double>(columns.lines(k).size());
    used.n_sources -= static_cast<Index>(columns.empty(k));
  }
  // Each model has its weights by class, and again in padded lines by feature.
  const Index per_column = 12 + 8 * n_settings * (used.n_classes + used.width());
  fuser.require_room(
      used, n_lines,
      TrainingPosteriors::bytes_needed(columns) + static_cast<double>(n_columns * per_column));
}

// From lines of values for the LP's sources to lines for all columns. A column that says nothing
// gets `idle`.
Vector by_column(const Vector& values, const Indices& in_lp, Index n_lines, Index n_columns,
                 double idle) {
  Vector all(n_lines * n_columns, idle);
  for (Index l = 0; l < n_lines; ++l) {
    for (Index k = 0; k < ssize(in_lp); ++k)
      all[l * n_columns + in_lp[k]] = values[l * ssize(in_lp) + k];
  }
  return all;
}

}  // namespace

std::vector<Fusion> fit_features(const MatrixView& x, const Samples& samples,
                                 const DensityOptions& density, const FusionOptions& options,
                                 Team& team) {
  const Stopwatch clock;
  const Fuser fuser(samples, options);
  validate_structure(x);
  const Columns columns(x, samples);
  require_room(fuser, columns, ssize(options.path));
  const FeatureDefaults defaults(columns);
  const Link link = options.link.value_or(FeatureDefaults::kLink);
  const TrainingPosteriors posteriors(columns, defaults.resolved(density), defaults.widening(),
                                      link, team);
  const double seconds = clock.seconds();

  std::vector<Fusion> fusions = fuser.fuse(posteriors, defaults.setting(fuser.log_priors()), team);
  fusions.front().report.seconds.posteriors = seconds;
  const Vector contrasts = class_contrasts(posteriors, samples, fuser.costs(), team);
  for (Fusion& fusion : fusions) {
    fusion.importances = by_column(importances(contrasts, fusion.weights, samples.n_classes),
                                   posteriors.source_columns(), 1, x.columns, 0);
    fusion.sources = {std::make_shared<FeatureSources>(posteriors.densities(), link)};
    fusion.link = link;
    fusion.weights =
        by_column(fusion.weights, posteriors.source_columns(), samples.n_classes, x.columns, 1);
    fusion.report.n_fallbacks = posteriors.densities()->n_fallbacks;
  }
  return fusions;
}

std::shared_ptr<const Densities> fit_densities(const MatrixView& x, const Samples& samples,
                                               const DensityOptions& options, double* posteriors,
                                               Team& team) {
  validate_structure(x);
  const Columns columns(x, samples);
  require_memory(TrainingPosteriors::bytes_needed(columns), "Fitting the densities",
                 "Use fewer rows or features.");
  const FeatureDefaults defaults(columns);
  const TrainingPosteriors training(columns, defaults.resolved(options), defaults.widening(),
                                    std::nullopt, team);
  if (posteriors != nullptr) {
    // Rows without weight took no part, so they have nothing to leave out.
    if (samples.size() < x.rows) training.densities()->transform(x, std::nullopt, posteriors, team);
    training.write_tensor(samples.rows, posteriors, team);
  }
  return training.densities();
}

}  // namespace lindep
