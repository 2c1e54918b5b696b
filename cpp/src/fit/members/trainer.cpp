#include "fit/members/trainer.hpp"

#include "fit/fusion/newton.hpp"

namespace lindep {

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
  Indices numbers(n);
  std::exclusive_scan(is_seen.begin(), is_seen.end(), numbers.begin(), 0);
  labels = gather(numbers, labels);
  n_classes = numbers.back() + is_seen.back();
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

}  // namespace lindep
