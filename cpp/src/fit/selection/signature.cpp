#include "fit/selection/signature.hpp"

#include <cmath>
#include <map>

#include "base/matrix_copy.hpp"
#include "fit/defaults.hpp"
#include "fit/profile/profile.hpp"
#include "linalg/dense.hpp"
#include "numeric/sort.hpp"

namespace lindep {
namespace {

// Mid-ranks with stretched tails, since one class of many may stand out only there. A missing value
// gets 0.
void to_ranks(std::span<double> values) {
  std::vector<Keyed> order;
  for (std::int32_t j = 0; j < ssize(values); ++j) {
    if (const double value = std::exchange(values[j], 0); std::abs(value) < 1e300)
      order.push_back({value, j});
  }
  BucketSorter().sort(order);
  for (Index first = 0, last = 0; first < ssize(order); first = last) {
    while (last < ssize(order) && order[last].key == order[first].key) ++last;
    const double rank = static_cast<double>(first + last) / static_cast<double>(2 * order.size());
    const double score = std::sqrt(rank) - std::sqrt(1 - rank);
    for (Index e = first; e < last; ++e) values[order[e].index] = score;
  }
}

// Each code becomes its level's share of the class that the levels tell best, in the other rows.
void to_class_shares(std::span<double> codes, const Samples& samples) {
  std::map<double, Vector> counts;
  for (double& code : codes) code = std::isnan(code) ? -1 : code;
  for (Index j = 0; j < samples.size(); ++j) {
    Vector& own = counts.try_emplace(codes[j], samples.n_classes + 1).first->second;
    own[samples.labels[j]] += samples.weights[j];
    own.back() += samples.weights[j];
  }
  const Vector priors = samples.class_shares();
  const auto excess = [&](Index j, Index l) {
    const Vector& own = counts.at(codes[j]);
    const double others = own.back() - samples.weights[j];
    return (own[l] - (samples.labels[j] == l ? samples.weights[j] : 0) - priors[l] * others) /
           (others + 1);
  };
  Vector merits(samples.n_classes);
  for (Index j = 0; j < samples.size(); ++j)
    merits[samples.labels[j]] += samples.weights[j] * excess(j, samples.labels[j]);
  const Index best = std::ranges::max_element(merits) - merits.begin();
  for (Index j = 0; j < samples.size(); ++j) codes[j] = merits[best] > 0 ? excess(j, best) : 0;
}

// To weighted mean 0 and length 1, with the roots of the weights folded in.
void standardise(std::span<double> values, const Vector& weights) {
  const double mean = dot(values, weights) / std::reduce(weights.begin(), weights.end());
  for (Index j = 0; j < ssize(values); ++j) values[j] = (values[j] - mean) * std::sqrt(weights[j]);
  const double length = std::sqrt(dot(values, values));
  for (double& value : values) value = length > 1e-9 ? value / length : 0;
}

}  // namespace

Indices pick_signature(const MatrixView& x, std::span<const Candidate> candidates, Samples all,
                       Index count, Team& team) {
  if (all.size() > defaults::kSampledRows) const Profile shuffling(x, all, team);
  const Samples samples = all.thinned(defaults::kSampledRows);
  const Index n = samples.size();
  const Index n_classes = samples.n_classes;
  const Index n_ranked = std::min(ssize(candidates), defaults::kSignatureCandidates);
  Vector scores(n_ranked * n);
  Vector row(x.columns);
  const Indices every_column = up_to(x.columns);
  for (Index j = 0; j < n; ++j) {
    read_cells(x, samples.rows[j], every_column, row.data());
    for (Index c = 0; c < n_ranked; ++c) scores[c * n + j] = row[candidates[c].column];
  }
  Vector slopes(n_ranked * n_classes);  // Of each class's residuals on each candidate.
  team.run(n_ranked, static_cast<double>(20 * scores.size()), [&](Index c, int) {
    const std::span own(&scores[c * n], n);
    candidates[c].effect == Effect::levels ? to_class_shares(own, samples) : to_ranks(own);
    for (Index j = 0; j < n && candidates[c].effect == Effect::spread; ++j)
      own[j] = std::abs(own[j]);
    standardise(own, samples.weights);
    for (Index j = 0; j < n; ++j)
      slopes[c * n_classes + samples.labels[j]] += own[j] * std::sqrt(samples.weights[j]);
  });

  std::vector<bool> is_picked(candidates.size());
  Indices picks;
  Vector step(n_classes);
  while (ssize(picks) < std::min({count, n_ranked, defaults::kMostGreedyPicks})) {
    Index best = 0;
    double most = -1;
    for (Index c = 0; c < n_ranked; ++c) {
      const double explained = dot(&slopes[c * n_classes], &slopes[c * n_classes], n_classes);
      if (!is_picked[c] && explained > most) std::tie(best, most) = std::pair(c, explained);
    }
    is_picked[best] = true;
    picks.push_back(candidates[best].column);
    std::copy_n(&slopes[best * n_classes], n_classes, step.begin());
    team.run_blocks(
        n_ranked, 64, static_cast<double>(scores.size()), [&](Index begin, Index end, int) {
          for (Index c = begin; c < end; ++c)
            add_scaled(-defaults::kSignatureStep * dot(&scores[c * n], &scores[best * n], n),
                       step.data(), &slopes[c * n_classes], n_classes);
        });
  }
  for (Index c = 0; c < ssize(candidates) && ssize(picks) < count; ++c) {
    if (!is_picked[c]) picks.push_back(candidates[c].column);
  }
  std::ranges::sort(picks);
  return picks;
}

}  // namespace lindep
