#include "fit/fit.hpp"

#include "fit/defaults.hpp"
#include "fit/densities/lfdm.hpp"
#include "fit/members/hold_outs.hpp"
#include "fit/members/members.hpp"
#include "fit/outputs/combiners.hpp"
#include "fit/ranges.hpp"
#include "fit/selection/cut_of_votes.hpp"
#include "fit/selection/offered.hpp"
#include "fit/selection/speaks_for.hpp"
#include "fit/votes/sparse_lfdm.hpp"
#include "fit/votes/sparse_views.hpp"
#include "model/predictor.hpp"
#include "model/votes/by_column.hpp"
#include "model/votes/votes.hpp"

namespace lindep {
namespace {

Part checked(TrainingData data, FitSettings settings, Team& team) {
  data.layout.check(data.samples.n_classes);
  require(data.groups.empty() || ssize(data.groups) == data.x.rows, "X has ", data.x.rows,
          " rows, but there are ", data.groups.size(), " groups");
  std::vector<Index>& categorical = settings.density.categorical;
  std::ranges::copy(data.layout.categorical(), std::back_inserter(categorical));
  if (data.layout.columns.empty() && settings.method == Method::features) {
    for (const auto& entry : data.layout.names.levels) categorical.push_back(entry.first);
  }
  std::ranges::sort(categorical);
  categorical.erase(std::unique(categorical.begin(), categorical.end()), categorical.end());
  for (const Index column : categorical)
    require(0 <= column && column < data.x.columns, "categorical names column ", column,
            ", but X has ", data.x.columns);
  require(
      data.outside_members.empty() || settings.max_features.value_or(kAllFeatures) == kAllFeatures,
      "max_features cannot limit the columns that your own classifiers read");
  if (settings.method > Method::members) {
    settings.max_features = kAllFeatures;
    check_outputs(data, settings, team);
  }
  if (settings.method == Method::members) settings.density.shrinkage.reset();
  if (data.splits.size() > 1 && holds_out_only_whole_classes(data.splits, data.samples)) {
    team.warn(
        "Each fold of cv holds out only classes that it does not train on, so the pool "
        "leaves out each row in turn instead. Shuffle or stratify the folds.");
    data.splits.clear();
  }
  return {std::move(data), std::move(settings)};
}

// The settings for fusing some members' probabilities.
FitSettings combiner_settings(FitSettings settings, Index n_members) {
  require(settings.combiner <= Combiner::lcdm, "combiner is not one of Combiner's values");
  const bool is_linear = settings.fusion.link == Link::linear;
  require(!is_linear || settings.combiner != Combiner::blend,
          "the blend weights log probabilities, so link='linear' needs combiner='lcdm'");
  const bool blends = !is_linear && settings.combiner != Combiner::lcdm;
  settings.method = blends ? Method::outputs : Method::posteriors;
  settings.outputs.assign(n_members, {OutputKind::probabilities});
  settings.allows_negative_weights = false;
  settings.priors = SourcePriors::fitted;
  return settings;
}

bool runs_folds(const FitSettings& settings) {
  return settings.fusion.path.size() > 1 || settings.calibrate;
}

// Chooses a setting on the folds if that is asked for, and fits it to all the rows. The selection's
// folds, if it has any, also give the temperature.
FitResult fuse(const Part& part, const ColumnSelection* selection, Team& team) {
  const TrainingData& data = part.data;
  const bool has_own_folds = selection != nullptr && !selection->folds().empty();
  FusionOptions options = part.settings.fusion;
  const auto fit_all_rows = [&] {
    return std::move(fit_path(part, data.samples, options, team).front());
  };
  // Folds that only calibrate get the setting that "auto" has picked, as if it had been given.
  const bool only_calibrates = has_own_folds && options.path.size() == 1;
  FitResult result;
  if (only_calibrates) {
    result.model = fit_all_rows();
    options.path = {{result.model.fusion.nu, result.model.fusion.max_deviation}};
    options.link = result.model.fusion.link;
  }
  std::optional<CrossValidation> tried;
  if (runs_folds(part.settings) || has_own_folds) {
    const auto fit_fold = [&](Index fold, const Samples& some, const FusionOptions& on_folds,
                              Team& own) {
      const Part& its = has_own_folds ? selection->of_fold(fold) : part;
      return FoldModels{its.data.x, fit_path(its, some, on_folds, own)};
    };
    tried.emplace(fit_fold, data.samples, options, has_own_folds ? selection->folds() : data.folds,
                  team);
    options.path = {options.path[tried->best()]};
  }
  if (!only_calibrates) result.model = fit_all_rows();
  if (!tried) return result;
  if (part.settings.calibrate || has_own_folds) tried->calibrate(result.model.fusion);
  if (runs_folds(part.settings)) result.validations = tried->validations();
  result.status_of_folds = tried->status();
  if (has_own_folds) result.held_out_loss = tried->validations()[tried->best()].log_loss;
  return result;
}

void require_room(const MemberTraining& members, const Part& part) {
  members.require_room(combining_bytes(part.data.samples, members.size(),
                                       combiner_settings(part.settings, members.size())));
}

double summed_loss(const FittedModel& model, const MatrixView& x, const Samples& samples,
                   Team& team) {
  Vector probabilities(x.rows * samples.n_classes);
  Predictor(model).probabilities({x}, probabilities.data(), team);
  double loss = 0;
  for (Index j = 0; j < samples.size(); ++j)
    loss -=
        samples.weights[j] *
        std::log(probabilities[samples.rows[j] * samples.n_classes + samples.labels[j]] + 1e-12);
  return loss * effective_size(samples.weights) /
         std::reduce(samples.weights.begin(), samples.weights.end());
}

bool may_fit_uncut(const TrainingData& data) {
  const Index n_rows = data.samples.size();
  return Cut::applies(data.layout) && n_rows >= defaults::kRowsPerUncutColumn * data.x.columns &&
         n_rows * data.x.columns <= defaults::kMostUncutCells;
}

FitResult fit_members(const ColumnSelection& selection, bool wants_loss, Team& team) {
  const TrainingData& data = selection.kept().data;
  MemberTraining members(selection.kept(), team);
  require_room(members, selection.kept());
  Vector probabilities = members.train(team);
  members.hold_out_selection(selection, probabilities, team);

  const Index row_size = members.size() * data.samples.n_classes;
  const HeldOut held_out{probabilities.data(), row_size, data.samples.n_classes};
  Indices places = up_to(data.samples.size());
  std::erase_if(
      places, [&](Index j) { return !held_out.has_scores(data.samples.rows[j], members.size()); });
  const Samples scored = data.samples.take(places);
  require(scored.has_two_classes(),
          "the members have held-out scores for fewer than two classes' rows");
  const MatrixView x = row_major(probabilities.data(), data.x.rows, row_size);
  FitResult result = fuse({{x, {}, scored, {}, {}, data.folds},
                           combiner_settings(selection.kept().settings, members.size())},
                          nullptr, team);

  Fusion& fusion = result.model.fusion;
  if (wants_loss) result.held_out_loss = summed_loss(result.model, x, scored, team);
  result.model.importances = Importances::of(members.importances(fusion, x, scored, team));
  fusion = with_members(std::move(fusion), members.sets());
  if (members.was_cut_short()) {
    fusion.report.status = Status::time_limit;
    fusion.report.converged = false;
  }
  return result;
}

// Votes describe their own columns, and read no scale.
void describe_columns(Part part, FittedModel& model, Team& team) {
  const bool has_votes = model.fusion.sources_as<Votes>() != nullptr;
  const Indices dense = dense_places(model.fusion);
  if (has_votes && dense.empty()) return;
  Arena arena;
  if (has_votes)
    part = with_columns(part, take_cells(part.data.x, ColumnIndex(dense), arena), dense);
  model.ranges = measure_ranges(part);
  if (has_votes) model.ranges.columns = gather(dense, model.ranges.columns);
  model.metadata["speaks_for"] = speaks_for(part, team);
}

FitResult fit_selected(const Part& part, const ColumnSelection& selection, Team& team) {
  const auto& [data, settings] = part;
  const bool has_members = settings.method == Method::members;
  FitResult result = has_members ? fit_members(selection, may_fit_uncut(data), team)
                                 : fuse(selection.kept(), &selection, team);
  FittedModel& model = result.model;
  model.layout = selection.kept().data.layout;
  if (settings.method == Method::features)
    model.importances = model.importances.among(model.layout);
  if (settings.method <= Method::members) {
    describe_columns(selection.kept(), model, team);
    model.fusion.report.n_features = data.x.columns;
    model.fusion.report.n_kept = ssize(model.layout.columns);
  }
  name_members(model);
  return result;
}

FitResult select_and_fit(const Part& part, Team& team) {
  const auto& [data, settings] = part;
  const auto& asked = settings.method == Method::members ? data.splits : data.folds;
  return fit_selected(part, ColumnSelection(data, settings, asked, team), team);
}

Part with_every_column(Part part) {
  part.settings.max_features = kAllFeatures;
  return part;
}

// Whether the automatic selection dropped columns, and the loss is known that judges that.
bool is_in_doubt(const FitResult& result, const Part& part, const Team& team) {
  return !part.settings.max_features && ssize(result.model.layout.columns) < part.data.x.columns &&
         result.held_out_loss > 0 && !team.out_of_time();
}

FitResult fit_others(const Part& part, Team& team) {
  FitResult result = select_and_fit(part, team);
  const double to_beat = defaults::kUncutLossShare * result.held_out_loss - defaults::kUncutGain;
  if (!is_in_doubt(result, part, team) || to_beat <= 0) return result;
  team.attempt([&] {
    FitResult uncut = select_and_fit(with_every_column(part), team);
    if (uncut.held_out_loss < to_beat) result = std::move(uncut);
  });
  return result;
}

FitResult fit_offered(const Part& part, Team& team) {
  if (part.settings.max_features || !may_vote(part.settings) || is_dense(part.data.x))
    return select_and_fit(part, team);
  const Part uncut = with_every_column(part);
  const ColumnSelection all(uncut.data, uncut.settings, uncut.data.folds, team);
  const bool only_votes = std::ranges::count(all.kept().settings.sparse_views, false) == 0;
  if (only_votes && !may_gain_by_cut(all.kept(), team)) return fit_selected(uncut, all, team);
  FitResult result = select_and_fit(part, team);
  const bool has_lost = all.kept().has_votes() && is_in_doubt(result, part, team) &&
                        left_out_loss(all.kept(), team) < result.held_out_loss;
  return has_lost ? fit_selected(uncut, all, team) : result;
}

}  // namespace

std::vector<FittedModel> fit_path(const Part& part, const Samples& samples,
                                  const FusionOptions& options, Team& team) {
  const auto& [x, settings] = std::tie(part.data.x, part.settings);
  if (part.has_votes()) return fit_sparse_features(part, samples, options, team);
  if (settings.method == Method::features)
    return fit_features(x, samples, settings.density, options, team);
  if (settings.method == Method::outputs) return fit_blend(x, samples, settings, options, team);
  return fit_lcdm(x, samples, settings.priors, options, team);
}

void check_fit(const TrainingData& data, const FitSettings& settings, Team& team) {
  Team quiet(team.part(HUGE_VAL));
  Part part = checked(data, settings, quiet);
  if (data.store != nullptr || Cut::applies(data.layout))
    part.settings.pooled_views.clear();  // Their columns are not chosen yet.
  require_room(MemberTraining(part, quiet), part);
}

FitResult fit(const TrainingData& given_data, const FitSettings& given_settings, Team& team) {
  check_options(given_settings.fusion, given_data.samples.n_classes);
  Part part = checked(given_data, given_settings, team);
  if (part.settings.method != Method::features) return fit_others(part, team);
  const Layout& layout = given_data.layout;
  Arena arena;
  FitResult result = fit_offered(offered_features(std::move(part), arena), team);
  result.model.fusion.report.n_features =
      layout.columns.empty() ? layout.columns_in_views().size() : ssize(layout.columns);
  return result;
}

FittedModel fit_posteriors(const TrainingData& given_data, const FitSettings& given_settings,
                           double* posteriors, Team& team) {
  const auto [data, settings] = checked(given_data, given_settings, team);
  const auto densities = fit_densities(data.x, data.samples, settings.density, posteriors, team);
  return {Fusion::sum_rule({std::make_shared<FeatureSources>(densities, Link::linear)},
                           data.samples.n_classes),
          data.layout};
}

std::pair<FittedModel, Vector> fit_members_alone(const TrainingData& given_data,
                                                 const FitSettings& given_settings, Team& team) {
  const auto [data, settings] = checked(given_data, given_settings, team);
  const ColumnSelection selection(data, settings, data.splits, team);
  MemberTraining members(selection.kept(), team);
  members.require_room(0);
  Vector probabilities = members.train(team);
  members.hold_out_selection(selection, probabilities, team);
  FittedModel model = members_alone(members.sets(), selection.kept().data.layout);
  model.ranges = measure_ranges(selection.kept());
  return {std::move(model), std::move(probabilities)};
}

}  // namespace lindep
