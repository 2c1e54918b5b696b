#include "fit/outputs/combiners.hpp"

#include "base/choices.hpp"
#include "fit/defaults.hpp"
#include "fit/fusion/blend.hpp"
#include "fit/outputs/column_order.hpp"
#include "fit/outputs/evidence.hpp"
#include "fit/outputs/output_scores.hpp"
#include "fit/outputs/reading.hpp"
#include "fit/outputs/source_priors.hpp"
#include "linalg/dense.hpp"
#include "lp/finish/assemble.hpp"

namespace lindep {
namespace {

Scores::Shape shape_of(const Samples& samples, Index n_sources) {
  return {samples.size(), n_sources, samples.n_classes, 0, {}};
}

double lcdm_bytes(const Fuser& fuser, const Scores::Shape& shape) {
  return fuser.bytes(shape, static_cast<double>(shape.n_samples * shape.n_sources));
}

double blend_bytes(const Fuser& fuser, const Scores::Shape& shape) {
  return lcdm_bytes(fuser, shape) +
         LogLoss::bytes(shape.n_samples, shape.n_sources, shape.n_classes) +
         Evidence::bytes(shape.n_samples, shape.n_sources, shape.n_classes);
}

bool is_raw(const Outputs::Source& reading) {
  return reading.kind == OutputKind::scores || reading.kind == OutputKind::distances;
}

// For two classes, it must not count against its class. One between 0 and 1 looks like a
// probability.
bool may_be_match_score(const Output& asked, const Outputs::Source& reading, Index n_classes) {
  return n_classes == 2 &&
         (is_raw(reading) || (asked.kind == OutputKind::automatic && reading.n_columns == 1));
}

Index count_posteriors(const MatrixView& x, Index n_classes) {
  require(is_dense(x), "scores must be dense");
  require(x.columns % n_classes == 0, "scores have ", x.columns, " columns, which is not ",
          n_classes, " classes for each source");
  validate_structure(x);
  return x.columns / n_classes;
}

}  // namespace

double combining_bytes(const Samples& samples, Index n_sources, const FitSettings& settings) {
  const Fuser fuser(samples, settings.fusion);
  return (settings.as<BlendSettings>() != nullptr ? blend_bytes : lcdm_bytes)(
      fuser, shape_of(samples, n_sources));
}

void check_outputs(const TrainingData& data, FitSettings& settings, Team& team) {
  auto* blend = std::get_if<BlendSettings>(&settings.method);
  std::vector<Output> posteriors(
      blend != nullptr ? 0 : count_posteriors(data.x, data.samples.n_classes));
  std::vector<Output>& outputs = blend != nullptr ? blend->outputs : posteriors;
  for (const Index m : check_column_order(data.x, data.samples, outputs, data.layout.names, team))
    outputs[m].weight = outputs[m].weight.value_or(0);
  if (blend != nullptr) warn_of_codes(data, outputs, team);
}

Notes notes_on_outputs(const FitSettings& settings, const Fusion& fusion) {
  const auto* blend = settings.as<BlendSettings>();
  if (blend == nullptr)
    return {
        {Note::kWholeFit, message("The paper's LCDM weights each source's probabilities, on the ",
                                  name_of(fusion.link), " link.")}};
  Notes notes;
  for (Index m = 0; const Outputs::Source& reading : fusion.sources_as<Outputs>()->sources()) {
    const Output& asked = blend->outputs[m];
    const double weight = fusion.source_weights[m];
    notes.push_back(
        {m, message("Read as ", name_of(reading.kind),
                    is_raw(reading) && reading.floor > 0 ? ", by their logarithms" : "",
                    asked.kind == OutputKind::automatic ? ", as its values suggest." : ".")});
    if (weight != 0)
      notes.push_back(
          {m, message("Weight ", fixed_point(weight, 3), asked.weight ? ", as pinned." : ".")});
    if (weight == 0)
      notes.push_back({m, asked.weight
                              ? "No weight: it is pinned to 0, or its columns are in another order."
                              : "No weight: it adds nothing to the others."});
    if (may_be_match_score(asked, reading, fusion.n_classes))
      notes.push_back({m,
                       "It may be a match score, so its weight is not negative. "
                       "kind='probabilities' or 'logits' would allow that."});
    ++m;
  }
  return notes;
}

std::vector<FittedModel> fit_blend(const MatrixView& x, const Samples& samples,
                                   const BlendSettings& settings, const FusionOptions& options,
                                   Team& team) {
  const Fuser fuser(samples, options);
  const std::vector<Output>& outputs = settings.outputs;
  const Index max_sources = settings.max_sources.value_or(ssize(outputs));
  const Index n_pinned =
      std::ranges::count_if(outputs, [](const Output& each) { return each.weight > 0; });
  require(max_sources >= std::max<Index>(n_pinned, 1),
          "max_sources must be at least 1, and leave room for the pinned sources, but is ",
          max_sources);
  const Scores::Shape shape = shape_of(samples, ssize(outputs));
  require_room(shape, blend_bytes(fuser, shape));

  Evidence evidence(x, samples, outputs, team);
  for (Index m = 0; HeldOutSource& source : evidence.sources) {
    source.is_match_score = samples.n_classes == 2 && is_raw(evidence.readings[m]);
    source.may_be_negative =
        settings.allows_negative_weights &&
        !may_be_match_score(outputs[m], evidence.readings[m], samples.n_classes);
    ++m;
  }
  std::vector<FittedModel> models =
      blend(evidence.sources, samples, fuser, max_sources, settings.copies, team);
  for (FittedModel& model : models) {
    Fusion& fusion = model.fusion;
    Vector centres = evidence.centres;
    add_scaled(-1, share_out_offsets(evidence.sources, fusion).data(), centres.data(),
               ssize(centres));
    std::vector<Outputs::Source> readings = evidence.readings;
    for (Index m = 0; m < ssize(readings); ++m) {
      if (fusion.source_weights[m] == 0) readings[m].scale = {};
    }
    fusion.sources = {
        std::make_shared<Outputs>(std::move(readings), std::move(centres), samples.n_classes)};
    model.layout = Layout::unnamed(x.columns, samples.n_classes);
  }
  return models;
}

std::vector<FittedModel> fit_lcdm(const MatrixView& x, const Samples& samples, SourcePriors priors,
                                  const FusionOptions& options, Team& team) {
  const Fuser fuser(samples, options);
  const Index n_classes = samples.n_classes;
  const Scores::Shape shape = shape_of(samples, count_posteriors(x, n_classes));
  require_room(shape, lcdm_bytes(fuser, shape));
  const Link link = options.link.value_or(Link::log);
  Outputs(shape.n_sources, n_classes, link).check({x}, {});
  const auto sources = std::make_shared<Outputs>(
      shape.n_sources, n_classes, link,
      priors == SourcePriors::fitted ? fit_source_priors(x, samples, team) : Vector());

  // With few classes, freer weights would collapse onto few sources.
  const double deviation =
      std::min({std::sqrt(samples.median_class_size()) / defaults::kRootRowsPerDeviation,
                static_cast<double>(n_classes - 1) / 2, defaults::kMostDeviation});
  std::vector<FittedModel> models;
  for (Fusion& fusion : fuser.fuse(OutputScores(*sources, x, samples.rows),
                                   {defaults::kPaper.nu, deviation}, team)) {
    fusion.sources = {sources};
    fusion.link = link;
    models.push_back({std::move(fusion), Layout::unnamed(x.columns, n_classes)});
  }
  return models;
}

LinearProgram whole_program(const MatrixView& x, const Samples& samples, Setting setting,
                            Team& team) {
  constexpr double kBytesPerEntry = 20;  // Measured, with this library's copies.
  FusionOptions options;
  options.path = {{setting.nu, setting.max_deviation}};
  check_options(options, samples.n_classes);
  const Outputs sources(count_posteriors(x, samples.n_classes), samples.n_classes, Link::linear);
  const OutputScores scores(sources, x, samples.rows);
  require_whole_lp(scores.shape(), kBytesPerEntry);
  sources.check({x}, {});
  const MergedSources unmerged(scores, false, team);
  const Problem problem(unmerged, samples.labels, samples.weights, setting);
  LinearProgram lp =
      assemble(problem.subproblem(problem.origin(), problem.everything(), team), 1, team);
  for (double& cost : lp.cost) cost /= problem.budget();
  return lp;
}

}  // namespace lindep
