#include "fit/features.hpp"

#include "base/choices.hpp"
#include "fit/defaults.hpp"
#include "fit/densities/lfdm.hpp"
#include "fit/ranges.hpp"
#include "fit/selection/selection.hpp"
#include "fit/votes/sparse_lfdm.hpp"

namespace lindep {
namespace {

// The folds need only tell the recipes apart, so their LPs are solved roughly, and a few hundred
// held-out rows are enough.
Regimes best_on_folds(const Part& part, std::vector<Regimes> candidates, std::vector<Split> folds,
                      const std::function<PathFitter(const Regimes&)>& fitter, Team& team) {
  Index n_folds = 0;
  for (Index n_rows = 0; n_folds < ssize(folds) && n_rows < defaults::kPilotRows; ++n_folds)
    n_rows += ssize(folds[n_folds].test);
  folds.resize(n_folds);
  FusionOptions rough = part.settings.fusion;
  rough.tolerance = 1e-2;
  rough.route = {};
  const Vector priors = Fuser(part.data.samples, rough).log_priors();
  Vector losses;
  for (const Regimes& regimes : candidates) {
    if (folds.empty() || team.out_of_time()) return candidates.front();
    losses.push_back(CrossValidation(fitter(regimes), part.data.samples, rough, folds, team)
                         .calibrated_loss(priors));
  }
  Regimes best = candidates[std::ranges::min_element(losses) - losses.begin()];
  best.reason += message(". That is near a boundary, and held-out loss chose the ",
                         name_of(best.dense), " recipe");
  return best;
}

FitResult fit_selected(const ColumnSelection& selection, Team& team) {
  const Part part = with_evidence(selection.kept(), team);
  const Samples& samples = part.data.samples;
  const auto fitter = [&](const Regimes& regimes) -> PathFitter {
    return [&](Index fold, const Samples& some, const FusionOptions& options, Team& own) {
      if (fold == kAllRows || selection.folds().empty())
        return FoldModels{part.data.x, fit_lfdm_path(part, regimes, some, options, own)};
      Part its = selection.of_fold(fold);
      its.take_profile(own);
      return FoldModels{its.data.x, fit_lfdm_path(its, regimes, some, options, own)};
    };
  };
  std::vector<Split> folds(selection.folds().begin(), selection.folds().end());
  const std::vector<Regimes> candidates = regimes_of(part);
  const Regimes regimes =
      candidates.size() == 1
          ? candidates.front()
          : best_on_folds(part, candidates, part.folds(folds.empty() ? part.data.folds : folds),
                          fitter, team);
  // With many sets for each weight, a row's relatives change its scores little.
  if (folds.empty() && has_many_relatives(part) &&
      part.related.n_sets < defaults::kRowsPerColumn * part.data.x.columns * samples.n_classes)
    folds = part.folds(part.data.folds);
  FitResult result = fit_validated(part, folds, fitter(regimes), team);

  FittedModel& model = result.model;
  FusionOptions chosen = part.settings.fusion;
  if (chosen.path.size() > 1 && chosen.path[0].max_deviation)
    chosen.path = {{model.fusion.nu, model.fusion.max_deviation}};
  std::ranges::move(FeaturePlan(part, regimes, chosen).notes, std::back_inserter(result.notes));
  double& usual = model.fusion.fallback.usual;
  for (Index c = 0; const Index k : model.importances.columns)
    usual += model.importances.shares[c++] * part.profile.columns[k].n_missing /
             static_cast<double>(samples.size());
  usual = std::min(usual, 0.99);
  model.layout = part.data.layout;
  model.importances = model.importances.among(model.layout);
  describe_features(part, model, team, regimes.votes);
  return result;
}

}  // namespace

Part with_evidence(Part part, Team& team) {
  if (!needs_evidence(part)) return part;
  part.profile.evidence.resize(part.data.x.columns);
  measure(part.data.x, {part.data.samples, part.related.observations}, part.profile.evidence.data(),
          team);
  return part;
}

std::vector<FittedModel> fit_lfdm_path(const Part& part, const Regimes& regimes,
                                       const Samples& samples, const FusionOptions& options,
                                       Team& team) {
  std::vector<FittedModel> models;
  FusionOptions alike = options;
  for (auto first = options.path.begin(); first != options.path.end(); first += ssize(alike.path)) {
    const auto differs = [&](auto choice) {
      return frees_weights(choice) != frees_weights(*first);
    };
    alike.path.assign(first, std::find_if(first, options.path.end(), differs));
    const FeaturePlan plan(part, regimes, alike);
    std::ranges::move(plan.voting.empty()
                          ? fit_features(part.data.x, samples, plan.dense[0].densities,
                                         plan.dense[0].weights, alike, team)
                          : fit_sparse_features(part, plan, samples, alike, team),
                      std::back_inserter(models));
  }
  return models;
}

FitResult fit_lfdm(const Part& offered, Team& team) {
  return fit_selected(ColumnSelection(offered, offered.data.folds, team), team);
}

}  // namespace lindep
