#include "base/samples.hpp"

#include <algorithm>
#include <cmath>

#include "lindep/options.hpp"

namespace lindep {

void Samples::check_sizes(Index n_rows, Index n_labels, Index n_weights) {
  require(n_rows > 0, "X has no rows");
  require(n_labels == n_rows, "X has ", n_rows, " rows, but there are ", n_labels, " labels");
  require(n_weights == 0 || n_weights == n_rows, "X has ", n_rows, " rows, but sample_weight has ",
          n_weights);
}

Samples::Samples(Index n_rows, Positions all_labels, Index n_classes, Values all_weights)
    : n_classes(n_classes) {
  check_sizes(n_rows, ssize(all_labels), ssize(all_weights));
  require(n_classes >= 2, "at least two classes are needed, but there is only one class");
  if (n_classes > kMaxClasses) {
    throw TooLarge(message("there are ", n_classes, " classes; the limit is ", kMaxClasses));
  }
  for (std::int32_t i = 0; i < n_rows; ++i) {
    const double weight = all_weights.empty() ? 1 : all_weights[i];
    require(0 <= all_labels[i] && all_labels[i] < n_classes, "the label of row ", i, " is ",
            all_labels[i], ", outside the ", n_classes, " classes");
    require(std::isfinite(weight) && weight >= 0,
            "sample_weight must be finite and not negative, but is ", weight, " in row ", i);
    if (weight == 0) continue;
    rows.push_back(i);
    labels.push_back(all_labels[i]);
    weights.push_back(weight);
  }
  require(!rows.empty(), "every sample_weight is zero");
  turns = up_to(size());
  const double largest = std::ranges::max(weights);
  for (double& weight : weights) weight /= largest;
}

Samples Samples::take(Positions indices) const {
  Samples some = *this;
  some.rows = gather(rows, indices);
  some.labels = gather(labels, indices);
  some.weights = gather(weights, indices);
  some.turns = gather(turns, indices);
  const double largest = indices.empty() ? 1 : std::ranges::max(some.weights);
  for (double& weight : some.weights) weight /= largest;
  return some;
}

Vector Samples::class_totals() const {
  Vector totals(n_classes);
  for (Index j = 0; j < size(); ++j) totals[labels[j]] += weights[j];
  return totals;
}

Vector Samples::class_shares() const {
  Vector shares = class_totals();
  const double total = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= total;
  return shares;
}

Samples Samples::in_rows(Positions some) const {
  Indices indices = indices_among({some.begin(), some.end()}, rows);
  std::ranges::sort(indices);
  return take(indices);
}

Indices Samples::shuffled() const {
  Indices by_turn(turns.empty() ? 0 : std::ranges::max(turns) + 1, -1);
  scatter(up_to(size()), turns, by_turn);
  std::erase(by_turn, -1);
  return by_turn;
}

Samples Samples::thinned(Index n) const {
  if (size() <= n) return *this;
  std::vector<Index> quotas(n_classes);
  for (const Index label : labels) ++quotas[label];
  for (Index& quota : quotas) quota = std::max<Index>(quota * n / size(), 2);
  Indices indices;
  for (const std::int32_t j : shuffled()) {
    if (quotas[labels[j]]-- > 0) indices.push_back(j);
  }
  std::ranges::sort(indices);
  Samples some = take(indices);
  const Vector wanted = class_shares();
  const Vector found = some.class_shares();
  for (Index j = 0; j < some.size(); ++j)
    some.weights[j] *= wanted[some.labels[j]] / found[some.labels[j]];
  return some;
}

bool Samples::has_two_classes() const {
  return std::ranges::adjacent_find(labels, std::not_equal_to()) != labels.end();
}

double Samples::median_class_size() const {
  Vector sizes(n_classes);
  for (const Index label : labels) ++sizes[label];
  std::erase(sizes, 0);
  std::ranges::sort(sizes);
  return (sizes[sizes.size() / 2] + sizes[(sizes.size() - 1) / 2]) / 2;
}

Indices first_of_each_class(Indices positions, Positions labels, Index n_classes, Index per_class) {
  std::vector<Index> counts(n_classes);
  std::erase_if(positions, [&](Index j) { return ++counts[labels[j]] > per_class; });
  return positions;
}

}  // namespace lindep
