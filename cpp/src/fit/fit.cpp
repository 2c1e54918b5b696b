#include "fit/fit.hpp"

#include <algorithm>

#include "base/memory.hpp"
#include "fit/densities/lfdm.hpp"
#include "fit/kernels/kernel_trainer.hpp"
#include "fit/members/outside_trainer.hpp"
#include "fit/outputs/combiners.hpp"

namespace lindep {
namespace {

using Trainers = std::vector<std::unique_ptr<MemberTrainer>>;

// A new kind of member is registered here.
Trainers make_trainers(const TrainingData& data, const FitSettings& settings, Team& team) {
  Trainers trainers;
  if (!data.outside_members.empty()) trainers.push_back(std::make_unique<OutsideTrainer>(data));
  if (!settings.pooled_views.empty())
    trainers.push_back(std::make_unique<KernelTrainer>(data, settings, team));
  require(!trainers.empty(), "there are no members");
  return trainers;
}

// The settings with the layout's categorical columns among their own.
FitSettings with_levels(FitSettings settings, const Layout& layout) {
  std::ranges::copy(layout.categorical(), std::back_inserter(settings.density.categorical));
  return settings;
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
  settings.priors = SourcePriors::fitted;
  return settings;
}

// Members are trained one kind after another, and what they keep stays while they are fused.
void require_room(const TrainingData& data, const Trainers& trainers, Index n_members,
                  double fusing_bytes) {
  double kept =
      sizeof(double) * static_cast<double>(data.x.rows * n_members * data.samples.n_classes);
  double peak = fusing_bytes;
  for (const auto& trainer : trainers) {
    kept += trainer->memory().kept;
    peak = std::max(peak, trainer->memory().working);
  }
  require_memory(kept + peak,
                 message("A fit of ", data.samples.size(), " rows, ", n_members, " members and ",
                         data.samples.n_classes, " classes"),
                 "Use fewer rows, features or views, or LFDM.");
}

Trainers plan_members(const TrainingData& data, const FitSettings& settings, Team& team) {
  const Index n_members = count_members(data, settings);
  const double fusing_bytes =
      combining_bytes(data.samples, n_members, combiner_settings(settings, n_members));
  Trainers trainers = make_trainers(data, settings, team);
  require_room(data, trainers, n_members, fusing_bytes);
  return trainers;
}

MemberSets train_members(const Trainers& trainers, HeldOut held_out, Team& team) {
  MemberSets sets;
  for (const auto& trainer : trainers) {
    sets.push_back(trainer->train(held_out, team));
    held_out.first += ssize(sets.back()->describe()) * held_out.n_classes;
  }
  return sets;
}

// Chooses a setting on the folds if that is asked for, and fits it to all the rows.
FitResult fuse(const MatrixView& x, const Samples& samples, std::span<const Split> folds,
               const FitSettings& settings, Team& team) {
  const PathFitter fit_some = [&](const Samples& some, const FusionOptions& options, Team& own) {
    return fit_path(x, some, settings, options, own);
  };
  FusionOptions options = settings.fusion;
  std::optional<CrossValidation> tried;
  if (options.path.size() > 1 || settings.calibrate) {
    tried.emplace(fit_some, x, samples, options, folds, team);
    options.path = {options.path[tried->best()]};
  }
  FitResult result{std::move(fit_some(samples, options, team).front()), {}};
  if (!tried) return result;
  if (settings.calibrate) tried->calibrate(result.model.fusion);
  result.validations = tried->validations();
  result.status_of_folds = tried->status();
  return result;
}

FitResult fit_members(const TrainingData& data, const FitSettings& settings, Team& team) {
  const Trainers trainers = plan_members(data, settings, team);
  const Index n_members = count_members(data, settings);
  const Index row_size = n_members * data.samples.n_classes;
  Vector probabilities(data.x.rows * row_size);
  const HeldOut held_out{probabilities.data(), row_size, data.samples.n_classes};
  const MemberSets sets = train_members(trainers, held_out, team);

  Indices places = up_to(data.samples.size());
  std::erase_if(places,
                [&](Index j) { return !held_out.has_scores(data.samples.rows[j], n_members); });
  const Samples scored = data.samples.take(places);
  require(std::ranges::count(scored.class_totals(), 0.0) + 1 < scored.n_classes,
          "the members have held-out scores for fewer than two classes' rows");
  const MatrixView x = row_major(probabilities.data(), data.x.rows, row_size);
  FitResult result = fuse(x, scored, data.folds, combiner_settings(settings, n_members), team);

  Fusion& fusion = result.model.fusion;
  result.model.importances =
      member_importances(trainers, sets, fusion, x, scored, data.layout.n_inputs, team);
  fusion = with_members(std::move(fusion), sets);
  if (std::ranges::any_of(trainers, &MemberTrainer::was_cut_short)) {
    fusion.report.status = Status::time_limit;
    fusion.report.converged = false;
  }
  return result;
}

}  // namespace

std::vector<FittedModel> fit_path(const MatrixView& x, const Samples& samples,
                                  const FitSettings& settings, const FusionOptions& options,
                                  Team& team) {
  if (settings.method == Method::features)
    return fit_features(x, samples, settings.density, options, team);
  if (settings.method == Method::outputs)
    return fit_blend(x, samples, settings.outputs, options, team);
  return fit_lcdm(x, samples, settings.priors, options, team);
}

Index count_members(const TrainingData& data, const FitSettings& settings) {
  return ssize(data.outside_members) + KernelTrainer::count(ssize(settings.pooled_views));
}

void check_fit(const TrainingData& data, const FitSettings& settings, Team& team) {
  plan_members(data, with_levels(settings, data.layout), team);
}

FitResult fit(const TrainingData& data, const FitSettings& given, Team& team) {
  data.layout.check(data.samples.n_classes);
  check_options(given.fusion, data.samples.n_classes);
  const FitSettings settings = with_levels(given, data.layout);
  FitResult result = settings.method == Method::members
                         ? fit_members(data, settings, team)
                         : fuse(data.x, data.samples, data.folds, settings, team);
  FittedModel& model = result.model;
  model.layout = data.layout;
  if (settings.method == Method::features && !model.importances.empty()) {
    const Vector by_place = std::exchange(model.importances, Vector(data.layout.n_inputs));
    scatter(by_place, data.layout.columns, model.importances);
  }
  name_members(model);
  return result;
}

FittedModel fit_sources(const TrainingData& data, const FitSettings& given, double* held_out,
                        Team& team) {
  const Index n_classes = data.samples.n_classes;
  data.layout.check(n_classes);
  const FitSettings settings = with_levels(given, data.layout);
  if (settings.method == Method::features) {
    const auto sources = std::make_shared<FeatureSources>(
        fit_densities(data.x, data.samples, settings.density, held_out, team), Link::linear);
    return {Fusion::sum_rule({sources}, n_classes), data.layout};
  }
  const Index n_members = count_members(data, settings);
  const Trainers trainers = make_trainers(data, settings, team);
  require_room(data, trainers, n_members, 0);
  return members_alone(train_members(trainers, {held_out, n_members * n_classes, n_classes}, team),
                       data.layout);
}

}  // namespace lindep
