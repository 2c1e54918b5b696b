#include "fit/members/trainer.hpp"

#include "fit/fusion/importance.hpp"
#include "fit/fusion/log_loss.hpp"
#include "fit/outputs/output_scores.hpp"
#include "numeric/dense.hpp"

namespace lindep {

Vector member_importances(std::span<const std::unique_ptr<MemberTrainer>> trainers,
                          const MemberSets& sets, const Fusion& combiner, const MatrixView& x,
                          const Samples& samples, Index n_inputs, Team& team) {
  const Index n_members = combiner.n_sources();
  Vector by_class(combiner.weights.size());
  const Vector factors = combiner.total_factors();
  for (Index e = 0; e < ssize(by_class); ++e)
    by_class[e] = combiner.factor(e / n_members, e % n_members);
  const OutputScores scores(*combiner.sources_as<Outputs>(), x, samples.rows);
  const Vector leads = importances(class_contrasts(scores, samples, samples.weights, team),
                                   by_class, samples.n_classes);

  Vector all(n_inputs);
  for (Index s = 0, first = 0; s < ssize(sets); ++s) {
    const Index count = ssize(sets[s]->describe());
    const Values own = Values(leads).subspan(first, count);
    const Vector shares = trainers[s]->input_shares(Values(factors).subspan(first, count), own);
    const double total = std::reduce(shares.begin(), shares.end());
    const double part = sets.size() == 1 ? 1 : std::reduce(own.begin(), own.end());
    if (total > 0) add_scaled(part / total, shares.data(), all.data(), n_inputs);
    first += count;
  }
  for (double& importance : all) importance = std::min(importance, 1.0);
  return all;
}

ScoredLogits::ScoredLogits(const HeldOut& logits, Index member, const Samples& samples) {
  const Index n = samples.n_classes;
  Indices rows;
  Indices is_seen(n);
  for (Index j = 0; j < samples.size(); ++j) {
    const double* line = logits.line(samples.rows[j], member);
    if (std::isnan(line[samples.labels[j]])) continue;
    rows.push_back(samples.rows[j]);
    labels.push_back(samples.labels[j]);
    weights.push_back(samples.weights[j]);
    for (Index l = 0; l < n; ++l) is_seen[l] |= static_cast<int>(!std::isnan(line[l]));
  }
  Indices places(n);
  std::exclusive_scan(is_seen.begin(), is_seen.end(), places.begin(), 0);
  labels = gather(places, labels);
  n_classes = places.back() + is_seen.back();
  lines.reserve(ssize(rows) * n_classes);
  for (const Index row : rows) {
    const double* line = logits.line(row, member);
    double least = HUGE_VAL;  // It stands in for a class that the row's fold lacked.
    for (Index l = 0; l < n; ++l) least = line[l] < least ? line[l] : least;
    for (Index l = 0; l < n; ++l) {
      if (is_seen[l] != 0) lines.push_back(std::isnan(line[l]) ? least : line[l]);
    }
  }
}

double ScoredLogits::temperature() const {
  if (std::ranges::adjacent_find(labels, std::not_equal_to()) == labels.end()) return 1;
  return fit_temperature(ClassScores::by_row(lines, n_classes),
                         {labels, weights, Vector(n_classes)});
}

Vector class_shares(const Samples& samples) {
  Vector shares = samples.class_totals();
  const double total = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace lindep
