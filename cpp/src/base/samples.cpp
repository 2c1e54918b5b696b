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
  const double largest = std::ranges::max(weights);
  for (double& weight : weights) weight /= largest;
}

Samples Samples::take(Positions places) const {
  Samples some = *this;
  some.rows = gather(rows, places);
  some.labels = gather(labels, places);
  some.weights = gather(weights, places);
  const double largest = places.empty() ? 1 : std::ranges::max(some.weights);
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
  Indices places;
  for (const Index row : some) places.push_back(place_of(row, rows));
  std::erase(places, -1);
  std::ranges::sort(places);
  return take(places);
}

Samples Samples::thinned(Index n) const {
  if (size() <= n) return *this;
  std::vector<Indices> by_class(n_classes);
  for (std::int32_t j = 0; j < size(); ++j) by_class[labels[j]].push_back(j);
  Indices places;
  for (const Indices& own : by_class) {
    const Index count = std::min(ssize(own), std::max<Index>(ssize(own) * n / size(), 2));
    for (Index i = 0; i < count; ++i) places.push_back(own[i * ssize(own) / count]);
  }
  std::ranges::sort(places);
  Samples some = take(places);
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

Indices some_of_each_class(Positions labels, Index n_classes, Index per_class) {
  std::vector<Index> counts(n_classes);
  for (const Index label : labels) ++counts[label];
  std::vector<Index> quota(n_classes);
  Indices places;
  for (std::int32_t j = 0; j < ssize(labels); ++j) {
    quota[labels[j]] += per_class;
    if (quota[labels[j]] < counts[labels[j]]) continue;
    quota[labels[j]] -= counts[labels[j]];
    places.push_back(j);
  }
  return places;
}

}  // namespace lindep
