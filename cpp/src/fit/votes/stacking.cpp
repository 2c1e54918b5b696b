#include "fit/votes/stacking.hpp"

#include "fit/defaults.hpp"

namespace lindep {
namespace {

// The mean over the rows. It does not depend on which class the leads are measured from.
double variance_among_classes(const Vector& leads, Index n_rows) {
  Vector sums(n_rows);
  for (Index first = 0; first < ssize(leads); first += n_rows)
    add_scaled(1, &leads[first], sums.data(), n_rows);
  const auto size = static_cast<double>(ssize(leads) + n_rows);
  return (dot(leads, leads) - dot(sums, sums) * static_cast<double>(n_rows) / size) / size;
}

}  // namespace

Stacking::Stacking(const Samples& samples, Values costs, Values log_priors)
    : rows_(samples), log_priors_(log_priors.begin(), log_priors.end()) {
  rows_.rows = up_to(samples.size());
  rows_.weights.assign(costs.begin(), costs.end());
  Indices positions = rows_.rows;
  std::erase_if(positions, [&](Index j) { return costs[j] == 0; });
  rows_ = rows_.take(positions).thinned(defaults::kStackedScores / samples.n_classes);
}

Vector Stacking::take(Values by_class) const {
  const Index n_samples = ssize(by_class) / rows_.n_classes;
  Vector some;
  for (Index l = 0; l < rows_.n_classes; ++l) {
    for (const Index j : rows()) some.push_back(by_class[l * n_samples + j]);
  }
  return some;
}

std::vector<Vector> Stacking::split(Values lines) const {
  const Index size = rows_.size() * rows_.n_classes;
  std::vector sets(ssize(lines) / size, Vector(size));
  for (Index i = 0, e = 0; i < rows_.size(); ++i) {
    for (Vector& set : sets) {
      for (Index l = 0; l < rows_.n_classes; ++l) set[l * rows_.size() + i] = lines[e++];
    }
  }
  return sets;
}

// A vague prior only keeps sets that are alike from trading their factors. The offsets' is the
// standard normal.
LogLossFit Stacking::fit(std::span<const Vector> scores,
                         std::span<const std::optional<double>> fixed, Team& team) const {
  const Outcomes known = outcomes();
  std::vector<Vector> leads;
  WeightPriors priors;
  for (Index m = 0; m < ssize(scores); ++m) {
    const Vector& own =
        leads.emplace_back(leads_of(ClassScores::by_class(scores[m], rows_.size()), known));
    const double variance = variance_among_classes(own, rows_.size());
    const std::optional<double> given = m < ssize(fixed) ? fixed[m] : std::nullopt;
    priors.each.push_back(given || variance < 1e-24
                              ? WeightPrior{given.value_or(1), HUGE_VAL}
                              : WeightPrior{1 / std::sqrt(variance), 0.01 * variance});
  }
  const std::vector<Leads> sources(leads.begin(), leads.end());
  return Newton(sources, known, 1, team).minimise(priors, 1e-2);
}

double Stacking::lead(Values scores) const {
  const Vector totals = rows_.class_totals();
  double sum = 0;
  for (Index i = 0; i < rows_.size(); ++i) {
    const Index label = rows_.labels[i];
    for (Index l = 0; l < rows_.n_classes; ++l)
      sum += rows_.weights[i] / totals[label] *
             (scores[label * rows_.size() + i] - scores[l * rows_.size() + i]);
  }
  return std::max(sum, 0.0);
}

}  // namespace lindep
