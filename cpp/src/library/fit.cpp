#include "lindep/fit.hpp"

#include "fit/defaults.hpp"
#include "fit/fit.hpp"
#include "library/input.hpp"
#include "library/model.hpp"
#include "library/parameters.hpp"
#include "library/serial_blas.hpp"
#include "library/vertex_solver.hpp"

namespace lindep {
namespace {

FitSettings settings_of(Method method, const FitOptions& options) {
  FitSettings settings;
  settings.method = method;
  settings.fusion.path = {{options.nu, options.max_deviation}};
  settings.fusion.link = options.link;
  settings.fusion.signed_weights = options.signed_weights;
  if (options.tolerance != kAutomaticTolerance) settings.fusion.tolerance = options.tolerance;
  settings.fusion.class_weights = options.class_weights;
  if (options.solver) settings.fusion.route = options.solver->route;
  settings.density = options.density;
  settings.combiner = options.combiner;
  settings.max_features = options.max_features;
  return settings;
}

Model fit_model(const MatrixView& x, const Targets& targets, const FitOptions& options,
                const FitSettings& settings, const Control& control) {
  Team team(control);
  const bool reads_features = settings.method <= Method::members;
  reads_features ? check_features(x) : validate_structure(x);
  require(reads_features || options.views.empty(), "only LFDM and the default model have views");
  auto [classes, samples] = encode_targets(targets, x.rows);
  Layout layout{x.columns, {}, {std::move(classes), {}, {}}};
  // LFDM lists its columns itself, without those that are empty.
  if (settings.method != Method::features || !options.views.empty())
    layout.columns = layout.columns_in_views().columns();
  for (const View& view : options.views)
    layout.named_views.push_back({view.name, Runs::of(view.columns)});
  (reads_features ? layout.names.inputs : layout.names.sources) = options.source_names;
  const SerialBlas serial;
  FittedModel model =
      fit({x, std::move(layout), std::move(samples), targets.groups}, settings, team).model;
  model.metadata.merge(settings.method == Method::features ? lfdm_metadata(options)
                                                           : lcdm_metadata(options));
  return ModelFactory::make(std::move(model));
}

}  // namespace

Model fit_views(const MatrixView& features, const Targets& targets, const FitOptions& options,
                const Control& control) {
  FitSettings settings = settings_of(Method::members, options);
  settings.pooled_views = up_to(std::max<Index>(ssize(options.views), 1));
  return fit_model(features, targets, options, settings, control);
}

Model fit_lfdm(const MatrixView& features, const Targets& targets, const FitOptions& options,
               const Control& control) {
  return fit_model(features, targets, options, settings_of(Method::features, options), control);
}

Model fit_blend(const MatrixView& x, const std::vector<Output>& outputs, const Targets& targets,
                const FitOptions& options, const Control& control) {
  FitSettings settings = settings_of(Method::outputs, options);
  settings.outputs = outputs;
  settings.max_sources = options.max_sources;
  return fit_model(x, targets, options, settings, control);
}

Model fit_lcdm(const MatrixView& probabilities, const Targets& targets, const FitOptions& options,
               const Control& control) {
  FitSettings settings = settings_of(Method::posteriors, options);
  settings.fusion.path = {{options.nu.value_or(defaults::kPaper.nu),
                           options.max_deviation.value_or(defaults::kPaper.max_deviation)}};
  settings.fusion.link = options.link.value_or(Link::linear);
  return fit_model(probabilities, targets, options, settings, control);
}

}  // namespace lindep
