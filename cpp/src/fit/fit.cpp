#include "fit/fit.hpp"

#include "base/choices.hpp"
#include "fit/defaults.hpp"
#include "fit/densities/lfdm.hpp"
#include "fit/features.hpp"
#include "fit/held_out.hpp"
#include "fit/members/hold_outs.hpp"
#include "fit/members/members.hpp"
#include "fit/outputs/combiners.hpp"
#include "fit/ranges.hpp"
#include "fit/selection/offered.hpp"

namespace lindep {
namespace {

Part checked(TrainingData data, FitSettings settings, Team& team) {
  data.layout.check(data.samples.n_classes);
  require(data.groups.empty() || ssize(data.groups) == data.x.rows, "X has ", data.x.rows,
          " rows, but there are ", data.groups.size(), " groups");
  for (const auto& [input, levels] : data.layout.names.levels) {
    const std::int32_t column =
        data.has_every_input() ? input : index_of(input, data.layout.columns);
    if (column >= 0 && settings.reads_features()) data.categorical.push_back(column);
  }
  sort_unique(data.categorical);
  require(
      data.outside_members.empty() || settings.max_features.value_or(kAllFeatures) == kAllFeatures,
      "max_features cannot limit the columns that your own classifiers read");
  if (data.splits.size() > 1 && holds_out_only_whole_classes(data.splits, data.samples)) {
    team.warn(
        "Each fold of cv holds out only classes that it does not train on, so the pool "
        "leaves out each row in turn instead. Shuffle or stratify the folds.");
    data.splits.clear();
  }
  return {std::move(data), std::move(settings)};
}

// With its related rows, and with its profile if it has zeros enough for some columns to vote. Any
// copy of X is in the arena.
Part offered(Part part, Arena& arena, Team& team) {
  part = offered_features(std::move(part), arena);
  part.related = find_related_rows(part.data);
  const TrainingData& data = part.data;
  if (data.store != nullptr || !may_vote(part.settings)) return part;
  const double most =
      static_cast<double>(data.samples.size()) *
      (static_cast<double>(data.x.columns) - (1 - defaults::kSparseFill) * defaults::kWideView);
  if (most > 0 && count_nonzeros(data.x, data.samples.rows, most) <= most) part.take_profile(team);
  return part;
}

// Saved outputs, with their profile. A blend gives no weight to a source in the wrong order.
Part checked_outputs(Part part, Team& team) {
  validate_structure(part.data.x);
  part.take_profile(team);
  check_outputs(part.data, part.settings, team);
  if (part.settings.runs_folds() && part.data.folds.empty())
    part.related = {part.data.x, part.data.groups, part.data.samples};
  return part;
}

std::vector<FittedModel> fit_combiner_path(const Part& part, const Samples& samples,
                                           const FusionOptions& options, Team& team) {
  if (const auto* blend = part.settings.as<BlendSettings>())
    return fit_blend(part.data.x, samples, *blend, options, team);
  return fit_lcdm(part.data.x, samples, part.settings.as<PosteriorSettings>()->priors, options,
                  team);
}

FitResult fit_combiner(const Part& part, Team& team) {
  const auto fit = [&](Index, const Samples& some, const FusionOptions& options, Team& own) {
    return FoldModels{part.data.x, fit_combiner_path(part, some, options, own)};
  };
  FitResult result = fit_validated(part, {}, fit, team);
  const Vector lines = std::move(result.model.held_out_lines);
  if (lines.empty() || !result.held_out.empty()) return result;
  const Index n = part.data.samples.n_classes;
  result.held_out.assign(part.data.x.rows * n, NAN);
  for (Index j = 0; const Index row : part.data.samples.rows)
    std::copy_n(&lines[n * j++], n, &result.held_out[row * n]);
  return result;
}

// The settings for fusing some members' probabilities.
FitSettings combiner_settings(FitSettings settings, Index n_members) {
  const Combiner combiner = settings.as<MemberSettings>()->combiner;
  require(combiner <= Combiner::lcdm, "combiner is not one of Combiner's values");
  const bool is_linear = settings.fusion.link == Link::linear;
  require(!is_linear || combiner != Combiner::blend,
          "the blend weights log probabilities, so link='linear' needs combiner='lcdm'");
  settings.method = PosteriorSettings{SourcePriors::fitted};
  if (!is_linear && combiner != Combiner::lcdm)
    settings.method =
        BlendSettings{std::vector<Output>(n_members, {OutputKind::probabilities}), {}, false};
  return settings;
}

void require_room(const MemberTraining& members, const Part& part) {
  members.require_room(combining_bytes(part.data.samples, members.size(),
                                       combiner_settings(part.settings, members.size())));
}

// Infinite if the fit has no held-out probabilities.
double summed_loss(const FitResult& result, const Samples& samples) {
  if (result.held_out.empty()) return HUGE_VAL;
  double loss = 0;
  for (Index j = 0; j < samples.size(); ++j) {
    const double own = result.held_out[samples.rows[j] * samples.n_classes + samples.labels[j]];
    loss -= std::isnan(own) ? 0 : samples.weights[j] * std::log(own + 1e-12);
  }
  return loss * effective_size(samples.weights) /
         std::reduce(samples.weights.begin(), samples.weights.end());
}

FitResult fit_and_fuse_members(const Part& offered, Team& team) {
  const ColumnSelection selection(offered, offered.data.splits, team);
  const Part& part = selection.kept();
  const TrainingData& data = part.data;
  MemberTraining members(part, team);
  require_room(members, part);
  Vector probabilities = members.train(team);
  members.hold_out_selection(selection, probabilities, team);

  const Index row_size = members.size() * data.samples.n_classes;
  const HeldOut held_out{probabilities.data(), row_size, data.samples.n_classes};
  Indices with_scores = up_to(data.samples.size());
  std::erase_if(with_scores, [&](Index j) {
    return !held_out.has_scores(data.samples.rows[j], members.size());
  });
  const Samples scored = data.samples.take(with_scores);
  require(scored.has_two_classes(),
          "the members have held-out scores for fewer than two classes' rows");
  const MatrixView x = row_major(probabilities.data(), data.x.rows, row_size);
  Part combining{{.x = x, .layout = {}, .samples = scored, .folds = data.folds},
                 combiner_settings(part.settings, members.size()),
                 part.related};
  if (auto* blend = std::get_if<BlendSettings>(&combining.settings.method);
      blend != nullptr && data.groups.empty())
    blend->copies =
        static_cast<double>(data.samples.size()) / static_cast<double>(part.related.n_sets);
  FitResult result = fit_combiner(combining, team);

  FittedModel& model = result.model;
  if (!result.held_out.empty())
    add_strangeness(result.held_out, members.distances(), scored, model.held_out);
  model.importances = members.importances(model.fusion, x, scored, team);
  model.fusion = with_members(std::move(model.fusion), members.sets());
  model.layout = data.layout;
  name_members(model);
  describe_features(part, model, team);
  if (members.was_cut_short()) {
    model.fusion.report.status = Status::time_limit;
    model.fusion.report.converged = false;
  }
  result.notes.push_back(
      {Note::kWholeFit, combining.settings.as<BlendSettings>() != nullptr
                            ? "A blend weights the members by their held-out scores."
                            : "LCDM weights the members by their held-out scores."});
  std::ranges::copy(members.plan().notes, std::back_inserter(result.notes));
  return result;
}

// The screen tests each column alone, so it misses those that tell only together. If the rows are
// enough to learn that, and the table is small, the members are also fitted to every column.
FitResult fit_members(Part offered, Team& team) {
  const Index n_rows = offered.data.samples.size();
  const Index n_columns = offered.data.x.columns;
  const bool may_refit = !offered.settings.max_features &&
                         Cut::may_pay(offered.data.samples, n_columns) && n_rows >= 2 * n_columns &&
                         2 * n_rows * n_columns <= defaults::kSampledCells;
  FitResult result = fit_and_fuse_members(offered, team);
  if (!may_refit || ssize(result.model.layout.columns) == n_columns || team.out_of_time() ||
      !rule("undo a cut of a table"))
    return result;
  const double to_beat = defaults::kClearlyLowerLoss * summed_loss(result, offered.data.samples) -
                         3 * defaults::kGainByChance;
  if (to_beat <= 0) return result;
  offered.settings.max_features = kAllFeatures;
  team.attempt([&] {
    FitResult uncut = fit_and_fuse_members(offered, team);
    if (summed_loss(uncut, offered.data.samples) >= to_beat) return;
    result = std::move(uncut);
    result.notes.push_back(
        {Note::kWholeFit, "A cut of the columns was undone, since it raised the held-out loss."});
  });
  return result;
}

// Every column, and its profile.
Part with_profile(Part part, Team& team) {
  validate_structure(part.data.x);
  part.take_profile(team);
  return with_evidence(std::move(part), team);
}

}  // namespace

FitResult fit(const TrainingData& data, const FitSettings& settings, Team& team) {
  check_options(settings.fusion, data.samples.n_classes);
  Arena arena;
  Part part = checked(data, settings, team);
  part = settings.reads_features() ? offered(std::move(part), arena, team)
                                   : checked_outputs(std::move(part), team);
  FitResult result = settings.as<FeatureSettings>() != nullptr  ? fit_lfdm(part, team)
                     : settings.as<MemberSettings>() != nullptr ? fit_members(part, team)
                                                                : fit_combiner(part, team);
  FittedModel& model = result.model;
  if (!result.held_out.empty())
    model.held_out.own_probabilities = own_probabilities(result.held_out, part.data.samples);
  if (settings.reads_features()) {
    // Levels can be people's names. The caller's members may read those that the model does not.
    for (auto& [input, levels] : model.layout.names.levels) {
      if (index_of(input, model.layout.columns) < 0 && data.outside_members.empty()) levels.clear();
    }
    model.fusion.report.n_features =
        data.has_every_input() ? data.layout.columns_in_views().size() : data.x.columns;
    model.fusion.report.n_summed = data.n_summed;
    model.fusion.report.n_kept = ssize(model.layout.columns);
    note_dropped_columns(data.layout, part.data.layout, model.layout,
                         settings.max_features.has_value(), result.notes);
  } else {
    model.layout = data.layout;
    std::ranges::move(notes_on_outputs(part.settings, model.fusion),
                      std::back_inserter(result.notes));
  }
  model.metadata["plan"] = plan_text(part, model, std::move(result.notes));
  return result;
}

void check_fit(const TrainingData& data, const FitSettings& settings, Team& team) {
  Team quiet(team.part(HUGE_VAL));
  Part part = checked(data, settings, quiet);
  std::get<MemberSettings>(part.settings.method)
      .pooled_views.clear();  // Their columns are not chosen yet.
  require_room(MemberTraining(part, quiet), part);
}

void check_column_order(const TrainingData& data, const FitSettings& settings, Team& team) {
  checked_outputs({data, settings}, team);
}

std::vector<FittedModel> fit_path(const TrainingData& data, const FitSettings& settings,
                                  Team& team) {
  if (!settings.reads_features())
    return fit_combiner_path({data, settings}, data.samples, settings.fusion, team);
  const Part part = with_profile({data, settings}, team);
  return fit_lfdm_path(part, regimes_of(part).front(), data.samples, settings.fusion, team);
}

std::shared_ptr<const Densities> fit_posteriors(const TrainingData& data,
                                                const FitSettings& settings, double* posteriors,
                                                Team& team) {
  Part part = checked(data, settings, team);
  std::get<FeatureSettings>(part.settings.method).only_densities = true;
  part = with_profile(std::move(part), team);
  const FeaturePlan plan(part, regimes_of(part).front(), {});
  return fit_densities(data.x, data.samples, plan.dense[0].densities, posteriors, team);
}

std::pair<FittedModel, Vector> fit_members_alone(const TrainingData& data,
                                                 const FitSettings& settings, Team& team) {
  Arena arena;
  const Part part = offered(checked(data, settings, team), arena, team);
  const ColumnSelection selection(part, part.data.splits, team);
  MemberTraining members(selection.kept(), team);
  members.require_room(0);
  Vector probabilities = members.train(team);
  members.hold_out_selection(selection, probabilities, team);
  FittedModel model = members_alone(members.sets(), selection.kept().data.layout);
  model.ranges = measure_ranges(selection.kept());
  return {std::move(model), std::move(probabilities)};
}

}  // namespace lindep
