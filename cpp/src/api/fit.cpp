#include "lindep/fit.hpp"

#include "api/input.hpp"
#include "api/model.hpp"
#include "api/parameters.hpp"
#include "api/serial_blas.hpp"
#include "api/vertex_solver.hpp"
#include "model/fit.hpp"
#include "model/names.hpp"

namespace lindep {
namespace {

FusionOptions fusion_options(const FitOptions& options) {
  require(options.link <= Link::log, "link is not one of Link's values");
  FusionOptions fusion;
  fusion.path = {{options.nu, options.max_deviation}};
  if (options.link) fusion.link = *options.link;
  fusion.tolerance = options.tolerance;
  fusion.class_weights = options.class_weights;
  if (options.solver) fusion.route = options.solver->route;
  return fusion;
}

}  // namespace

Model fit_lfdm(const MatrixView& features, const Targets& targets, const FitOptions& options,
               const Control& control) {
  Team team = team_for(control);
  check_choices(options.density);
  check_features(features);
  auto [classes, samples] = encode_targets(targets, features.rows);
  Names names{std::move(classes), options.source_names, options.views};
  check_names(names, samples.n_classes, features.columns, [](Index) { return true; });
  const SerialBlas serial;
  auto fusions = fit_features(features, samples, options.density, fusion_options(options), team);
  return ModelFactory::make({std::move(fusions.front()), std::move(names), lfdm_notes(options)});
}

Model fit_lcdm(const MatrixView& probabilities, const Targets& targets, const FitOptions& options,
               const Control& control) {
  Team team = team_for(control);
  auto [classes, samples] = encode_targets(targets, probabilities.rows);
  check_probabilities(probabilities, samples.n_classes);
  Names names{std::move(classes), options.source_names, options.views};
  check_names(names, samples.n_classes, probabilities.columns / samples.n_classes, nullptr);
  const SerialBlas serial;
  FusionOptions fusion = fusion_options(options);
  fusion.path = {{options.nu.value_or(0.5), options.max_deviation.value_or(1)}};
  auto fusions = fit_scores(probabilities, samples, fusion, team);
  return ModelFactory::make({std::move(fusions.front()), std::move(names), lcdm_notes(options)});
}

}  // namespace lindep
