#include "fit/outputs/reading.hpp"

#include "base/matrix.hpp"
#include "fit/defaults.hpp"

namespace lindep {
namespace {

// A zero among rounded probabilities stands for anything up to half of their step.
double floor_of(Values probabilities) {
  constexpr double kLeast = 1e-300;
  double step = 1;
  for (const double value : probabilities) step = value > 0 ? std::min(step, value) : step;
  const bool has_zero = std::ranges::any_of(probabilities, [](double p) { return p <= 0; });
  return has_zero ? std::max(step / 2, kLeast) : kLeast;
}

// Likelihoods and odds are never negative, and span orders of magnitude.
bool are_ratios(Values lines, Index n_columns, Index stride) {
  Vector positive;
  for (Index e = 0; e < ssize(lines); ++e) {
    if (e % stride >= n_columns) continue;
    if (lines[e] < 0) return false;
    if (lines[e] > 0) positive.push_back(lines[e]);
  }
  std::ranges::sort(positive);
  const Index tenth = ssize(positive) / 10;
  return tenth > 0 && positive.end()[-1 - tenth] > defaults::kSpanOfRatios * positive[tenth];
}

// Takes widened lines. Zeros say nothing of how far the other values reach.
double knee_of(const Outputs::Source& source, Vector lines, Index n_classes) {
  const double zero = source.floor > 0 ? std::log(source.floor) + 0.1 : -kLargestOutput / 2;
  source.take_logarithms(n_classes, n_classes, lines);
  std::erase_if(lines, [&](double value) { return !(value > zero); });
  if (lines.empty()) return defaults::kHighestKnee;
  const auto at = lines.begin() +
                  static_cast<Index>(defaults::kKneeQuantile * static_cast<double>(lines.size()));
  std::nth_element(lines.begin(), at, lines.end());
  return std::min(*at, defaults::kHighestKnee);
}

}  // namespace

std::vector<Outputs::Source> lay_out_outputs(const MatrixView& x, std::span<const Output> outputs,
                                             Index n_classes) {
  require(is_dense(x), "the sources' outputs must be dense");
  validate_structure(x);
  std::vector<Outputs::Source> sources;
  for (const Output& output : outputs) {
    require(output.kind <= OutputKind::labels, "a source's kind is not one of OutputKind's values");
    const int only_class = output.only_class.value_or(1);
    require(only_class == 0 || only_class == 1, "only_class must be 0 or 1, but is ", only_class);
    const double weight = output.weight.value_or(0);
    require(0 <= weight && weight <= 1e50, "the weight of source ", sources.size(),
            " must be finite and not negative, but is ", weight);
    const bool is_single = output.only_class || output.kind == OutputKind::labels;
    sources.push_back({output.kind, is_single ? 1 : n_classes, only_class});
  }
  const Outputs placed(std::move(sources), {}, n_classes);
  require(placed.reads(x.columns), "X has ", x.columns, " columns, but its sources have ",
          placed.n_columns());
  return placed.sources();
}

void warn_of_codes(const TrainingData& data, std::span<const Output> outputs, Team& team) {
  const Indices rows = data.samples.thinned(defaults::kSampledRows).rows;
  for (Index m = 0;
       const Outputs::Source& source : lay_out_outputs(data.x, outputs, data.samples.n_classes)) {
    const Index number = m++;
    if (source.kind != OutputKind::automatic) continue;
    Vector cells(rows.size() * source.n_columns);
    source.read(data.x, rows, source.n_columns, cells.data());
    std::optional<double> code;
    Index n_coded = 0, n_fractions = 0;
    for (Index e = 0; e < ssize(cells) && n_coded >= 0; e += source.n_columns) {
      const Extent row(&cells[e], source.n_columns);
      if (row.absent()) continue;
      if (row.is_probabilities()) {
        n_fractions += row.high > 0 && row.high < 1 ? 1 : 0;
        continue;
      }
      const bool is_code = row.low == row.high && row.low == std::round(row.low) &&
                           row.low == code.value_or(row.low);
      n_coded = is_code ? n_coded + 1 : -1;
      code = row.low;
    }
    if (code && n_coded > 0 && n_fractions > 0)
      team.warn(
          message("The source ", source_name(data.layout.names.sources, number),
                  " lies between 0 and 1 but for the value ", *code,
                  ", so it is read as raw scores. If that value marks a failure, replace it by "
                  "NaN. Otherwise state the source's kind."));
  }
}

// Raw scores and logits look alike, and both do well as scores. Only logits can be infinite.
OutputKind guess_kind(Values lines, Index n_columns, Index stride) {
  bool probabilities = true;
  bool logarithms = n_columns > 1;
  bool has_infinity = false;
  Index n_finite = 0;
  Index n_saturated = 0;
  for (Index e = 0; e < ssize(lines); e += stride) {
    const Extent row(&lines[e], n_columns);
    if (row.absent()) continue;
    has_infinity = has_infinity || !row.finite();
    if (!row.finite()) continue;
    ++n_finite;
    n_saturated += static_cast<Index>(n_columns == 1 && std::abs(row.sum) > defaults::kSaturated);
    probabilities = probabilities && row.is_probabilities();
    logarithms = logarithms && row.high <= 1e-3;
    if (!logarithms) continue;
    double total = 0;
    for (const double value : lines.subspan(e, n_columns)) total += std::exp(value);
    logarithms = std::abs(total - 1) <= 0.01;
  }
  // As scores, the infinities are refused.
  if (has_infinity) return 2 * n_saturated > n_finite ? OutputKind::scores : OutputKind::logits;
  if (n_finite == 0) return OutputKind::scores;  // The kind that suits any later output.
  if (probabilities) return OutputKind::probabilities;
  return logarithms ? OutputKind::logits : OutputKind::scores;
}

void choose_reading(Outputs::Source& source, Index number, Values lines, const Samples& samples,
                    Positions pilot) {
  const Index n = samples.n_classes;
  const bool is_guessed = source.kind == OutputKind::automatic;
  if (is_guessed) source.kind = guess_kind(lines, source.n_columns, n);
  for (Index j = 0; j < samples.size() && (!is_guessed || source.kind == OutputKind::scores); ++j)
    source.check({&lines[j * n], source.n_columns}, samples.rows[j], number, n);
  if (source.kind == OutputKind::labels) return;

  Vector some;
  std::vector<std::vector<Extent>> by_class(n);
  for (const Index j : pilot) {
    some.insert(some.end(), &lines[j * n], &lines[j * n] + n);
    const Extent row(&lines[j * n], source.n_columns);
    if (!row.absent() && row.finite()) by_class[samples.labels[j]].push_back(row);
  }
  source.scale = Scale::of(by_class);
  if (is_guessed && source.kind == OutputKind::scores && are_ratios(some, source.n_columns, n)) {
    source.widen(n, n, some);
    source.floor = floor_of(some);
  }
  if (source.kind != OutputKind::probabilities && source.kind != OutputKind::logits) return;
  source.widen(n, n, some);
  if (source.kind == OutputKind::probabilities) source.floor = floor_of(some);
  if (rule("knee")) source.knee = knee_of(source, std::move(some), n);
}

}  // namespace lindep
