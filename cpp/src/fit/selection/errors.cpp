#include "fit/selection/errors.hpp"

#include "base/matrix_copy.hpp"
#include "fit/defaults.hpp"
#include "numeric/vectors.hpp"

namespace lindep {
namespace {

// Samples by classes.
Vector errors_of(const Part& kept, const Samples& samples) {
  const Indices columns = without(up_to(kept.data.x.columns), kept.data.categorical);
  const Index width = ssize(columns);
  Vector row(width), variances(width);
  const auto read_centred = [&](Index j) {
    read_cells(kept.data.x, samples.rows[j], columns, row.data());
    for (Index c = 0; const Index k : columns) {
      const ColumnProfile& own = kept.profile.columns[k];
      const double value = (row[c] - own.sum / kept.profile.n_observed(k)) / (own.high - own.low);
      row[c++] = std::isfinite(value) ? value : 0;
    }
  };
  const Vector totals = samples.class_totals();
  std::vector means(samples.n_classes, Vector(width));
  for (Index j = 0; j < samples.size(); ++j) {
    read_centred(j);
    const Index label = samples.labels[j];
    add_scaled(samples.weights[j] / totals[label], row.data(), means[label].data(), width);
    for (Index c = 0; c < width; ++c) variances[c] += samples.weights[j] * square(row[c]);
  }
  Vector errors;
  for (Index j = 0; j < samples.size(); ++j) {
    read_centred(j);
    for (Index c = 0; c < width; ++c)
      row[c] = (row[c] - means[samples.labels[j]][c]) / (variances[c] + 1e-300);
    for (const Vector& mean : means) errors.push_back(dot(row, mean));
  }
  return errors;
}

// By the power method, from the longest line.
Vector leading_component(const Vector& lines, Index n) {
  Vector scores(ssize(lines) / n);
  for (Index j = 0; j < ssize(scores); ++j) scores[j] = dot(&lines[j * n], &lines[j * n], n);
  const auto longest = lines.begin() + n * (std::ranges::max_element(scores) - scores.begin());
  Vector direction(longest, longest + n);
  for (int step = 0; step < 20; ++step) {
    const double length = std::sqrt(dot(direction, direction)) + 1e-300;
    for (Index j = 0; j < ssize(scores); ++j)
      scores[j] = dot(&lines[j * n], direction.data(), n) / length;
    std::ranges::fill(direction, 0);
    for (Index j = 0; j < ssize(scores); ++j)
      add_scaled(scores[j], &lines[j * n], direction.data(), n);
  }
  return scores;
}

}  // namespace

Samples split_by_error(const Part& kept, Index count) {
  const Samples samples = kept.data.samples.thinned(defaults::kSampledRows);
  const Vector errors = leading_component(errors_of(kept, samples), samples.n_classes);
  Indices order = samples.shuffled();
  std::ranges::stable_sort(order, {}, [&](Index j) { return errors[j]; });
  const Index half = std::min(count, samples.size()) / 2;
  order.erase(order.begin() + half, order.end() - half);
  Samples ends = samples.take(order);
  ends.n_classes = 2;
  for (Index j = 0; j < ends.size(); ++j) ends.labels[j] = j < half ? 0 : 1;
  return ends;
}

}  // namespace lindep
