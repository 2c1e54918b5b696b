#include "lindep/fit.hpp"

#include "api/blend.hpp"
#include "api/lcdm.hpp"
#include "api/lfdm.hpp"
#include "api/pool.hpp"
#include "fusion/defaults.hpp"
#include "fusion/names.hpp"
#include "library/input.hpp"
#include "library/model.hpp"
#include "library/parameters.hpp"
#include "library/serial_blas.hpp"
#include "library/vertex_solver.hpp"
#include "sources/given/probabilities.hpp"

namespace lindep {
namespace {

FusionOptions fusion_options(const FitOptions& options) {
  FusionOptions fusion;
  fusion.path = {{options.nu, options.max_deviation}};
  fusion.link = options.link;
  fusion.signed_weights = options.signed_weights;
  fusion.tolerance = options.tolerance;
  fusion.class_weights = options.class_weights;
  if (options.solver) fusion.route = options.solver->route;
  return fusion;
}

std::pair<Names, Samples> checked_features(const MatrixView& features, const Targets& targets,
                                           const FitOptions& options) {
  check_features(features);
  auto [classes, samples] = encode_targets(targets, features.rows);
  Names names{std::move(classes), options.source_names, options.views};
  check_names(names, samples.n_classes, features.columns, [](Index) { return true; });
  return {std::move(names), std::move(samples)};
}

}  // namespace

Model fit_views(const MatrixView& features, const Targets& targets, const FitOptions& options,
                const Control& control) {
  Team team(control);
  auto [names, samples] = checked_features(features, targets, options);
  PoolOptions pool;
  for (const View& view : options.views) pool.views.push_back(view.columns);
  if (pool.views.empty()) pool.views = {up_to(features.columns)};
  pool.categorical.assign(options.density.categorical.begin(), options.density.categorical.end());
  pool.groups = targets.groups;
  const SerialBlas serial;
  return ModelFactory::make(
      {fit_pool_and_fuse(features, samples, pool, fusion_options(options), team), std::move(names),
       lcdm_metadata(options)});
}

Model fit_lfdm(const MatrixView& features, const Targets& targets, const FitOptions& options,
               const Control& control) {
  Team team(control);
  auto [names, samples] = checked_features(features, targets, options);
  const SerialBlas serial;
  auto fusions = fit_features(features, samples, options.density, fusion_options(options), team);
  return ModelFactory::make({std::move(fusions.front()), std::move(names), lfdm_metadata(options)});
}

Model fit_blend(const MatrixView& x, const std::vector<Output>& outputs, const Targets& targets,
                const FitOptions& options, const Control& control) {
  Team team(control);
  auto [classes, samples] = encode_targets(targets, x.rows);
  Names names{std::move(classes), options.source_names, options.views};
  check_names(names, samples.n_classes, ssize(outputs), nullptr);
  const SerialBlas serial;
  auto fusions = fit_outputs(x, samples, outputs, fusion_options(options), team);
  return ModelFactory::make({std::move(fusions.front()), std::move(names), lcdm_metadata(options)});
}

Model fit_lcdm(const MatrixView& probabilities, const Targets& targets, const FitOptions& options,
               const Control& control) {
  Team team(control);
  auto [classes, samples] = encode_targets(targets, probabilities.rows);
  check_tensor(probabilities, samples.n_classes);
  Names names{std::move(classes), options.source_names, options.views};
  check_names(names, samples.n_classes, probabilities.columns / samples.n_classes, nullptr);
  const SerialBlas serial;
  FusionOptions fusion = fusion_options(options);
  fusion.path = {{options.nu.value_or(kPaperSetting.nu),
                  options.max_deviation.value_or(kPaperSetting.max_deviation)}};
  fusion.link = options.link.value_or(Link::linear);
  auto fusions = fit_scores(probabilities, samples, fusion, team);
  return ModelFactory::make({std::move(fusions.front()), std::move(names), lcdm_metadata(options)});
}

}  // namespace lindep
