#include "fit/outputs/evidence.hpp"

#include <algorithm>
#include <cmath>

#include "fit/defaults.hpp"
#include "linalg/dense.hpp"

namespace lindep {
namespace {

using Source = Outputs::Source;

// Raw scores and logits look alike, and both do well as scores. Only logits can be infinite.
OutputKind guess_kind(const MatrixView& x, const Samples& samples, const Source& source) {
  constexpr double kSaturated = 14;  // Log odds beyond this give a probability below the floor.
  bool probabilities = true;
  bool logarithms = source.n_columns > 1;
  bool has_infinity = false;
  double in_other = 0;  // One class's probability is mostly below 1/2 in the other's rows.
  Index n_finite = 0;
  Index n_saturated = 0;
  Vector line(source.n_columns);
  for (Index j = 0; j < samples.size(); ++j) {
    const Extent row(x, samples.rows[j], source);
    if (row.absent()) continue;
    has_infinity = has_infinity || !row.finite();
    if (!row.finite()) continue;
    ++n_finite;
    n_saturated += static_cast<Index>(source.n_columns == 1 && std::abs(row.sum) > kSaturated);
    probabilities = probabilities && row.is_probabilities(source.n_columns);
    if (samples.labels[j] != source.only_class) in_other += row.sum - 0.5;
    logarithms = logarithms && row.high <= 1e-3;
    if (!logarithms) continue;
    read_row(x, samples.rows[j], source.first_column, line);
    double total = 0;
    for (const double value : line) total += std::exp(value);
    logarithms = std::abs(total - 1) <= 0.01;
  }
  // Match scores would all be alike as logits. As scores, their infinities are refused.
  if (has_infinity) return 2 * n_saturated > n_finite ? OutputKind::scores : OutputKind::logits;
  if (n_finite == 0) return OutputKind::scores;  // The kind that suits any later output.
  if (probabilities && (source.n_columns > 1 || in_other <= 0)) return OutputKind::probabilities;
  return logarithms ? OutputKind::logits : OutputKind::scores;
}

// A zero among rounded probabilities stands for anything up to half of their step.
double choose_floor(const MatrixView& x, const Samples& samples, const Source& source) {
  const double least = 1e-5 / static_cast<double>(std::max<Index>(samples.n_classes, 10));
  if (source.kind != OutputKind::probabilities) return least;
  bool has_zero = false;
  double step = 1;
  Vector line(samples.n_classes);
  for (const Index row : samples.rows) {
    read_row(x, row, source.first_column, std::span(line).first(source.n_columns));
    if (source.n_columns == 1) line[1] = 1 - line[0];
    for (const double value : line) {
      has_zero = has_zero || value <= 0;
      if (value > 0) step = std::min(step, value);
    }
  }
  return has_zero ? std::max(least, step / 2) : least;
}

// The bulk is taken by class, because a rare class may rightly lie far out.
void pull_in_wild_lines(const Samples& samples, Vector& lines) {
  const Index n = samples.n_classes;
  const auto quantile = [](Vector& values, double share) {
    const auto at =
        values.begin() + static_cast<Index>(share * static_cast<double>(ssize(values) - 1));
    std::nth_element(values.begin(), at, values.end());
    return *at;
  };
  Indices present;
  for (std::int32_t j = 0; j < samples.size(); ++j) {
    if (!std::isnan(lines[j * n])) present.push_back(j);
  }
  if (present.empty()) return;
  Vector middle(n);
  Vector some(std::min<Index>(ssize(present), 101));
  for (Index l = 0; l < n; ++l) {
    for (Index i = 0; i < ssize(some); ++i)
      some[i] = lines[present[i * ssize(present) / ssize(some)] * n + l];
    middle[l] = quantile(some, 0.5);
  }
  Vector distances(samples.size());
  std::vector<Vector> by_class(n);
  for (const Index j : present) {
    double distance = 0;
    for (Index l = 0; l < n; ++l)
      distance = std::max(distance, std::abs(lines[j * n + l] - middle[l]));
    by_class[samples.labels[j]].push_back(distances[j] = distance);
  }
  double limit = 0;
  for (Vector& own : by_class)
    limit = own.empty()
                ? limit
                : std::max(limit, defaults::kWildLine * quantile(own, defaults::kBulkOfLines));
  for (const Index j : present) {
    for (Index l = 0; l < n && distances[j] > limit && limit > 0; ++l)
      lines[j * n + l] = middle[l] + (lines[j * n + l] - middle[l]) * (limit / distances[j]);
  }
}

// Writes a source's centre, and returns its centred lines.
Vector centred_lines(const Outputs& plain, const MatrixView& x, const Samples& samples,
                     Index source, double* centre) {
  const Index n = samples.n_classes;
  Vector lines(samples.size() * n);
  plain.read_evidence(x, samples.rows, source, NAN, n, lines.data());
  const OutputKind kind = plain.sources()[source].kind;
  if (kind == OutputKind::scores || kind == OutputKind::distances)
    pull_in_wild_lines(samples, lines);
  Vector totals(n);
  for (Index j = 0; j < samples.size(); ++j) {
    if (!std::isnan(lines[j * n])) totals[samples.labels[j]] += samples.weights[j];
  }
  const auto n_seen = static_cast<double>(n - std::ranges::count(totals, 0.0));
  for (Index j = 0; j < samples.size(); ++j) {
    if (std::isnan(lines[j * n])) continue;
    add_scaled(samples.weights[j] / totals[samples.labels[j]] / n_seen, &lines[j * n], centre, n);
  }
  // The rows say nothing of a class that never has this source: it stays level with the others.
  double level = 0;
  for (Index l = 0; l < n; ++l) level += totals[l] > 0 ? centre[l] / n_seen : 0;
  for (Index l = 0; l < n; ++l) centre[l] = totals[l] > 0 ? centre[l] - level : 0;
  for (Index e = 0; e < ssize(lines); e += n) {
    for (Index l = 0; l < n; ++l) {
      // What differs from the centre by rounding alone is no evidence.
      // Nor is a source that only one class has.
      const double rest = lines[e + l] - centre[l];
      lines[e + l] = n_seen > 1 && std::abs(rest) > 1e-13 * std::abs(centre[l]) ? rest : 0;
    }
  }
  return lines;
}

}  // namespace

Evidence::Evidence(const MatrixView& x, const Samples& samples, std::span<const Output> outputs,
                   Team& team)
    : centres(ssize(outputs) * samples.n_classes), scores(outputs.size()) {
  const Index n = samples.n_classes;
  require(is_dense(x), "the sources' outputs must be dense");
  validate_structure(x);
  for (const Output& output : outputs) {
    require(output.kind <= OutputKind::labels, "a source's kind is not one of OutputKind's values");
    const int only_class = output.only_class.value_or(1);
    require(only_class == 0 || only_class == 1, "only_class must be 0 or 1, but is ", only_class);
    const bool is_single = output.only_class || output.kind == OutputKind::labels;
    sources.push_back({output.kind, is_single ? 1 : n, only_class});
  }
  const Outputs placed(sources, centres, n);
  require(placed.reads(x.columns), "X has ", x.columns, " columns, but its sources have ",
          placed.n_columns());
  sources = placed.sources();
  for (Source& source : sources) {
    if (source.kind == OutputKind::automatic) source.kind = guess_kind(x, samples, source);
    source.floor = choose_floor(x, samples, source);
  }
  const Outputs plain(sources, centres, n);
  plain.check({x}, {});
  team.run(plain.size(), static_cast<double>(8 * samples.size() * ssize(centres)),
           [&](Index m, int) { scores[m] = centred_lines(plain, x, samples, m, &centres[m * n]); });
}

}  // namespace lindep
