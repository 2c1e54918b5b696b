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

FitSettings settings_of(decltype(FitSettings::method) method, const FitOptions& options) {
  FitSettings settings{std::move(method), {}, options.calibrate, options.max_features};
  const auto candidates = [](const std::vector<double>& several, std::optional<double> one) {
    require(several.empty() || !one, "give a value or its candidates, but not both");
    return several.empty() ? std::vector{one}
                           : std::vector<std::optional<double>>(several.begin(), several.end());
  };
  settings.fusion.path.clear();
  for (const auto max_deviation :
       candidates(options.max_deviation_candidates, options.max_deviation)) {
    for (const auto nu : candidates(options.nu_candidates, options.nu))
      settings.fusion.path.push_back({nu, max_deviation});
  }
  settings.fusion.link = options.link;
  if (options.tolerance != kAutomaticTolerance) settings.fusion.tolerance = options.tolerance;
  settings.fusion.class_weights = options.class_weights;
  if (options.solver) settings.fusion.route = options.solver->route;
  return settings;
}

Model fit_model(const MatrixView& x, const Targets& targets, const FitOptions& options,
                const FitSettings& settings, const Control& control) {
  Team team(control);
  const bool reads_features = settings.reads_features();
  reads_features ? check_features(x) : validate_structure(x);
  require(reads_features || options.views.empty(), "only LFDM and the default model have views");
  auto [classes, samples] = encode_targets(targets, x.rows);
  Layout layout{x.columns, {}, {std::move(classes), {}, {}}};
  // A fit of features lists its columns itself, without those that are empty.
  if (!reads_features || !options.views.empty())
    layout.columns = layout.columns_in_views().columns();
  for (const View& view : options.views)
    layout.named_views.push_back({view.name, Runs::of(view.columns)});
  (reads_features ? layout.names.inputs : layout.names.sources) = options.source_names;
  const SerialBlas serial;
  const TrainingData data{x, std::move(layout), std::move(samples), targets.groups,
                          reads_features ? categorical_columns(options.density, x) : Indices()};
  FittedModel model = fit(data, settings, team).model;
  model.metadata.merge(parameters_as_metadata(options, settings));
  return ModelFactory::make(std::move(model));
}

}  // namespace

Model fit_views(const MatrixView& features, const Targets& targets, const FitOptions& options,
                const Control& control) {
  const MemberSettings members{up_to(std::max<Index>(ssize(options.views), 1)), options.combiner};
  return fit_model(features, targets, options, settings_of(members, options), control);
}

Model fit_lfdm(const MatrixView& features, const Targets& targets, const FitOptions& options,
               const Control& control) {
  return fit_model(features, targets, options,
                   settings_of(FeatureSettings{options.density, options.signed_weights}, options),
                   control);
}

Model fit_blend(const MatrixView& x, const std::vector<Output>& outputs, const Targets& targets,
                const FitOptions& options, const Control& control) {
  return fit_model(x, targets, options,
                   settings_of(BlendSettings{outputs, options.max_sources}, options), control);
}

Model fit_lcdm(const MatrixView& probabilities, const Targets& targets, const FitOptions& options,
               const Control& control) {
  FitSettings settings = settings_of(PosteriorSettings{}, options);
  for (auto& [nu, max_deviation] : settings.fusion.path) {
    nu = nu.value_or(defaults::kPaper.nu);
    max_deviation = max_deviation.value_or(defaults::kPaper.max_deviation);
  }
  settings.fusion.link = options.link.value_or(Link::linear);
  return fit_model(probabilities, targets, options, settings, control);
}

}  // namespace lindep
