#include "fit/fusion/cross_validation.hpp"

#include <algorithm>
#include <cmath>

#include "fit/defaults.hpp"
#include "model/predictor.hpp"

namespace lindep {

CrossValidation::CrossValidation(const PathFitter& fit, const Samples& samples,
                                 const FusionOptions& options, std::span<const Split> folds,
                                 Team& team)
    : samples_(samples),
      costs_(Fuser(samples, options).costs()),
      validations_(options.path.size()),
      scores_(options.path.size()) {
  FusionOptions on_folds = options;
  on_folds.route.vertex = options.route.vertex &&
                          options.path.size() == 1;  // Several are only scored against each other.
  double n_folds = 0;
  for (Index i = 0; i < ssize(folds); ++i) {
    team.announce("folds", static_cast<double>(i) / static_cast<double>(folds.size()));
    const Samples seen = samples.in_rows(folds[i].train);
    const Indices test = indices_among(folds[i].test, samples.rows);
    if (!seen.has_two_classes() ||
        std::ranges::all_of(test, [&](Index j) { return costs_[j] == 0; }))
      continue;
    Team own(team.part(team.seconds_left(defaults::kShareOfTime)));
    auto [x, models] = fit(i, seen, on_folds, own);
    score(std::move(models), take_rows(x, gather(samples.rows, test), own.arena(0)), test, own);
    ++n_folds;
  }
  require(n_folds > 0, "No fold of cv has both held-out rows and training rows of two classes.");
  for (auto& [accuracy, deviation, log_loss] : validations_) {
    accuracy /= n_folds;
    deviation = std::sqrt(std::max(deviation / n_folds - square(accuracy), 0.0));
    log_loss /= n_folds;
  }
}

// Adds to each setting's sums of accuracies, of their squares, and of log losses.
void CrossValidation::score(std::vector<FittedModel> models, const MatrixView& x, Positions test,
                            Team& team) {
  const Index n = samples_.n_classes;
  held_out_.insert(held_out_.end(), test.begin(), test.end());
  for (Index s = 0; s < ssize(models); ++s) {
    const Predictor predictor(std::move(models[s]));
    const Fusion& fusion = predictor.fusion();
    if (!fusion.report.converged) status_ = fusion.report.status;
    scores_[s].resize(held_out_.size() * n);
    double* line = &scores_[s][(held_out_.size() - test.size()) * n];
    predictor.scores({x}, line, team);
    double mass = 0;
    double right = 0;
    double loss = 0;
    for (const Index j : test) {
      const double* top = std::max_element(line, line + n);
      double total = 0;
      for (Index l = 0; l < n; ++l) total += std::exp((line[l] - *top) / fusion.temperature);
      mass += costs_[j];
      right += top - line == samples_.labels[j] ? costs_[j] : 0;
      loss +=
          costs_[j] * (std::log(total) + (*top - line[samples_.labels[j]]) / fusion.temperature);
      for (Index l = 0; l < n; ++l) *line++ -= fusion.temperature * fusion.log_priors[l];
    }
    validations_[s].accuracy += right / mass;
    validations_[s].accuracy_deviation += square(right / mass);
    validations_[s].log_loss += loss / mass;
  }
}

Index CrossValidation::best() const {
  const auto rank = [](const Validation& v) {
    return std::pair(-std::round(v.accuracy * 1e12), v.log_loss);
  };
  return std::ranges::min_element(validations_, {}, rank) - validations_.begin();
}

double CrossValidation::calibrated_loss(const Vector& log_priors) const {
  const Vector costs = gather(costs_, held_out_);
  const Indices labels = gather(samples_.labels, held_out_);
  Team serial;
  return fit_log_loss(ClassScores::by_row(scores_[best()], samples_.n_classes),
                      {labels, costs, log_priors}, {0}, HUGE_VAL, serial)
      .loss;
}

double CrossValidation::temperature(const Vector& log_priors) const {
  return fit_temperature(
      ClassScores::by_row(scores_[best()], samples_.n_classes),
      {gather(samples_.labels, held_out_), gather(costs_, held_out_), log_priors});
}

Vector CrossValidation::probabilities(Index n_rows, const Vector& log_priors) const {
  const Index n = samples_.n_classes;
  const double sharpness = 1 / temperature(log_priors);
  Vector sums(n_rows * n), counts(n_rows);
  for (Index i = 0; i < ssize(held_out_); ++i) {
    Vector line = log_priors;
    add_scaled(sharpness, &scores_[best()][i * n], line.data(), n);
    to_probabilities(log_priors, 1, line.data());
    add_scaled(1, line.data(), &sums[samples_.rows[held_out_[i]] * n], n);
    ++counts[samples_.rows[held_out_[i]]];
  }
  for (Index e = 0; e < ssize(sums); ++e) sums[e] /= counts[e / n];
  return sums;
}

void CrossValidation::calibrate(Fusion& fusion) const {
  const double before = std::exchange(fusion.temperature, temperature(fusion.log_priors));
  // The offsets belong to the scores, and are scaled with them.
  for (double& offset : fusion.offsets) offset *= before / fusion.temperature;
}

}  // namespace lindep
