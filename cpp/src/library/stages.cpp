#include "lindep/stages.hpp"

#include "fit/fit.hpp"
#include "fit/outputs/combiners.hpp"
#include "library/input.hpp"
#include "model/densities/feature_sources.hpp"

namespace lindep {

Posteriors::Posteriors(const MatrixView& features, const Targets& targets,
                       const DensityOptions& options, Vector* training, const Control& control) {
  Team team(control);
  check_features(features);
  auto [classes, samples] = encode_targets(targets, features.rows);
  classes_ = std::move(classes);
  Vector own = new_output(features, training != nullptr ? features.columns * samples.n_classes : 0);
  DensityOptions literal = options;
  literal.leave_one_out = options.leave_one_out.value_or(true);
  densities_ = fit_posteriors({features,
                               Layout::unnamed(features.columns, samples.n_classes),
                               samples,
                               {},
                               categorical_columns(options, features)},
                              {FeatureSettings{literal}}, own.empty() ? nullptr : own.data(), team);
  if (training != nullptr) *training = std::move(own);
}

Vector Posteriors::transform(const MatrixView& features, const Control& control) const {
  Team team(control);
  check_features(features);
  Vector posteriors = new_output(features, densities_->n_columns() * densities_->n_classes);
  require(features.columns == densities_->n_columns(), "X has ", features.columns,
          " features, but the model was fitted on ", densities_->n_columns());
  validate(features);
  team.announce("predict", 0);
  densities_->transform(features, std::nullopt, posteriors.data(), team);
  return posteriors;
}

Vector Posteriors::bandwidths() const { return densities_->bandwidths(); }
Index Posteriors::n_fallbacks() const { return densities_->n_fallbacks; }

CscProgram assemble_lp(const MatrixView& probabilities, const Targets& targets, double nu,
                       double max_deviation) {
  const Samples samples = encode_targets(targets, probabilities.rows).samples;
  Team team;
  LinearProgram lp = whole_program(probabilities, samples, {nu, max_deviation}, team);
  return {std::move(lp.cost),      std::move(lp.col_lower), std::move(lp.col_upper),
          std::move(lp.row_lower), std::move(lp.row_upper), std::move(lp.starts),
          std::move(lp.indices),   std::move(lp.values)};
}

}  // namespace lindep
