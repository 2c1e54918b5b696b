#include "fit/validated.hpp"

namespace lindep {

FitResult fit_validated(const Part& part, std::span<const Split> own_folds, const PathFitter& fit,
                        Team& team) {
  const FitSettings& settings = part.settings;
  FusionOptions options = settings.fusion;
  const auto fit_all_rows = [&] {
    return std::move(fit(kAllRows, part.data.samples, options, team).models.front());
  };
  if (own_folds.empty() && !settings.runs_folds()) return {fit_all_rows()};

  // Folds that only calibrate get the setting that "auto" has picked, as if it had been given.
  const bool only_calibrates = !own_folds.empty() && options.path.size() == 1;
  FitResult result;
  if (only_calibrates) {
    result.model = fit_all_rows();
    options.path = {{result.model.fusion.nu, result.model.fusion.max_deviation}};
    options.link = result.model.fusion.link;
  }
  std::vector<Split> folds = part.data.folds;
  if (!own_folds.empty() || folds.empty()) folds = part.folds(own_folds);
  const CrossValidation tried(fit, part.data.samples, options, folds, team);
  options.path = {options.path[tried.best()]};
  if (!only_calibrates) result.model = fit_all_rows();
  if (settings.calibrate || !own_folds.empty()) tried.calibrate(result.model.fusion);
  if (settings.runs_folds()) result.validations = tried.validations();
  result.held_out = tried.probabilities(part.data.x.rows, result.model.fusion.log_priors);
  result.status_of_folds = tried.status();
  if (settings.fusion.path.size() > 1)
    result.notes.push_back(
        {Note::kWholeFit,
         message("The folds chose among ", settings.fusion.path.size(), " settings of the LP.")});
  return result;
}

}  // namespace lindep
