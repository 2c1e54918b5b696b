#include "sources/given/outputs.hpp"

#include "base/choices.hpp"
#include "base/matrix.hpp"
#include "numeric/dense.hpp"
#include "numeric/elementary.hpp"
#include "sources/row_blocks.hpp"

namespace lindep {
namespace {

using Source = GivenOutputs::Source;

constexpr double kLargestOutput = 1e100;  // Larger ones count as this, so that no sum overflows.

// How far probabilities may stray from a sum of 1: as far as rounding to two decimals takes them.
double sum_tolerance(Index n_classes) {
  return std::min(0.01 + 0.005 * static_cast<double>(n_classes), 0.25);
}

void copy_cells(const MatrixView& x, Index row, const Source& source, double* out) {
  with_dense(x, [&](const auto& dense) {
    const auto* from =
        dense.values + row * dense.row_stride + source.first_column * dense.column_stride;
    for (Index l = 0; l < source.n_columns; ++l) out[l] = from[l * dense.column_stride];
  });
}

// The extremes and the sum of one row of a source. The sum is NaN if a cell is.
struct Extent {
  Extent(const MatrixView& x, Index row, const Source& source) {
    with_dense(x, [&](const auto& dense) {
      const auto* from =
          dense.values + row * dense.row_stride + source.first_column * dense.column_stride;
      for (Index l = 0; l < source.n_columns; ++l) {
        const double value = from[l * dense.column_stride];
        low = std::min(low, value);
        high = std::max(high, value);
        sum += std::clamp(value, -kLargestOutput, kLargestOutput);
      }
    });
  }

  [[nodiscard]] bool absent() const { return std::isnan(sum); }
  [[nodiscard]] bool finite() const { return std::isfinite(low) && std::isfinite(high); }
  [[nodiscard]] bool is_probabilities(Index n_columns) const {
    return low >= -1e-3 && high <= 1.01 &&
           (n_columns == 1 || std::abs(sum - 1) <= sum_tolerance(n_columns));
  }

  double low = HUGE_VAL, high = -HUGE_VAL, sum = 0;
};

bool suits(const Extent& row, const Source& source, Index n_classes) {
  switch (source.kind) {
    case OutputKind::probabilities:
      // One column may be a similarity that was taken for a probability. That can stray a little.
      return source.n_columns == 1 ? row.low >= -1 && row.high <= 2
                                   : row.is_probabilities(n_classes);
    case OutputKind::labels:
      return row.sum >= 0 && row.sum < static_cast<double>(n_classes) &&
             row.sum == std::floor(row.sum);
    case OutputKind::logits:
      return true;
    default:
      return row.finite();
  }
}

// From a source's one column to a line of its kind.
void widen(const Source& source, Index n_classes, double* line) {
  const double value = line[0];
  std::fill_n(line, n_classes, 0.0);
  if (source.kind == OutputKind::labels) {
    line[static_cast<Index>(value)] = 1;
  } else {
    line[1 - source.only_class] = source.kind == OutputKind::probabilities ? 1 - value : 0;
    line[source.only_class] = value;
  }
}

// From a line of a source's kind to one that rises with the evidence, and sums to zero.
LINDEP_INLINE inline void to_evidence(OutputKind kind, double floor, Index n, double* line) {
  if (kind == OutputKind::logits) {
    const double top = *std::max_element(line, line + n);
    for (Index l = 0; l < n; ++l) line[l] = exp_negative(std::max(line[l] - top, -700.0));
    const double total = std::reduce(line, line + n);
    for (Index l = 0; l < n; ++l) line[l] /= total;
  }
  if (kind == OutputKind::logits || kind == OutputKind::probabilities) {
    for (Index l = 0; l < n; ++l) line[l] = log_positive(std::clamp(line[l], 0.0, 1.0) + floor);
  }
  const double mean = std::reduce(line, line + n) / static_cast<double>(n);
  const double sign = kind == OutputKind::distances ? -1 : 1;
  for (Index l = 0; l < n; ++l) line[l] = sign * (line[l] - mean);
}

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
    copy_cells(x, samples.rows[j], source, line.data());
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
    copy_cells(x, row, source, line.data());
    if (source.n_columns == 1) widen(source, samples.n_classes, line.data());
    for (const double value : line) {
      has_zero = has_zero || value <= 0;
      if (value > 0) step = std::min(step, value);
    }
  }
  return has_zero ? std::max(least, step / 2) : least;
}

// One wild row would decide a source's centre and weight. So no line may lie more than five times
// as far from the median line as the bulk of any class does. The bulk is all but the farthest 2%,
// and is taken by class because a rare class may rightly lie far out.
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
    limit = own.empty() ? limit : std::max(limit, 5 * quantile(own, 0.98));
  for (const Index j : present) {
    for (Index l = 0; l < n && distances[j] > limit && limit > 0; ++l)
      lines[j * n + l] = middle[l] + (lines[j * n + l] - middle[l]) * (limit / distances[j]);
  }
}

class WeightedOutputs final : public WeightedSum {
 public:
  WeightedOutputs(const GivenOutputs& sources, Index n_classes, Vector weights)
      : sources_(sources), n_classes_(n_classes), weights_(std::move(weights)) {}

  void add(const MatrixView& x, double* out, Team& team) const override {
    const Index width = line_width(n_classes_);
    add_by_blocks(x.rows, n_classes_, sources_.size(), out, team,
                  [&](Index begin, Index end, double* lines, double* sums) {
                    std::array<std::int32_t, kMaxBlockRows> rows;
                    std::iota(rows.begin(), rows.begin() + (end - begin), begin);
                    std::fill_n(lines, (end - begin) * width, 0.0);
                    for (Index k = 0; k < sources_.size(); ++k) {
                      sources_.read(x, Positions(rows).first(end - begin), k, 0, width, lines);
                      add_products(&weights_[k * width], width, lines, (end - begin) * width, sums);
                    }
                  });
  }

 private:
  const GivenOutputs& sources_;
  Index n_classes_;
  Vector weights_;
};

}  // namespace

GivenOutputs::GivenOutputs(std::vector<Source> sources, Index n_classes)
    : sources_(std::move(sources)), n_classes_(n_classes) {
  require(!sources_.empty(), "there are no sources");
  Index column = 0;
  for (Index k = 0; k < size(); ++k) {
    Source& source = sources_[k];
    const bool is_labels = source.kind == OutputKind::labels;
    require(
        source.n_columns == 1 ? is_labels || n_classes == 2
                              : !is_labels && source.n_columns == n_classes,
        "source ", k, " has ", source.n_columns, " columns, but needs ",
        is_labels ? "one, for its labels" : message("one for each of the ", n_classes, " classes"));
    source.first_column = column;
    column += source.n_columns;
  }
}

Index GivenOutputs::n_inputs() const {
  return sources_.back().first_column + sources_.back().n_columns;
}

void GivenOutputs::check(const MatrixView& x) const {
  require(is_dense(x), "the sources' outputs must be dense");
  validate_structure(x);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index k = 0; k < size(); ++k) {
      const Extent row(x, i, sources_[k]);
      require(row.absent() || suits(row, sources_[k], n_classes_), "row ", i, " of source ", k,
              " does not hold ", row.finite() ? "" : "finite ", name_of(sources_[k].kind),
              ", which is that source's kind. Its values run from ", row.low, " to ", row.high,
              ". State the kind when fitting, and mark a missing output with NaN.");
    }
  }
}

void GivenOutputs::read(const MatrixView& x, Positions rows, Index source, double absent,
                        Index stride, double* out) const {
  vectorized([=, &x, &from = sources_[source], n = n_classes_]() LINDEP_INLINE {
    for (Index i = 0; i < ssize(rows); ++i) {
      double* line = out + i * stride;
      copy_cells(x, rows[i], from, line);
      Index n_missing = 0;
      for (Index l = 0; l < from.n_columns; ++l) {
        n_missing += static_cast<Index>(std::isnan(line[l]));
        line[l] = std::clamp(line[l], -kLargestOutput, kLargestOutput);
      }
      if (n_missing > 0) {
        std::fill_n(line, n, absent);
        continue;
      }
      if (from.n_columns == 1) widen(from, n, line);
      to_evidence(from.kind, from.floor, n, line);
      for (Index l = 0; l < n; ++l) line[l] -= from.centre[l];
    }
  });
}

Vector GivenOutputs::centre(const MatrixView& x, const Samples& samples, Index source) {
  const Index n = n_classes_;
  Vector lines(samples.size() * n);
  read(x, samples.rows, source, NAN, n, lines.data());
  const OutputKind kind = sources_[source].kind;
  if (kind == OutputKind::scores || kind == OutputKind::distances)
    pull_in_wild_lines(samples, lines);
  Vector totals(n);
  for (Index j = 0; j < samples.size(); ++j) {
    if (!std::isnan(lines[j * n])) totals[samples.labels[j]] += samples.weights[j];
  }
  const auto n_seen = static_cast<double>(n - std::ranges::count(totals, 0.0));
  Vector& centre = sources_[source].centre;
  for (Index j = 0; j < samples.size(); ++j) {
    if (std::isnan(lines[j * n])) continue;
    add_scaled(samples.weights[j] / totals[samples.labels[j]] / n_seen, &lines[j * n],
               centre.data(), n);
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

void GivenOutputs::write_scores(const MatrixView& x, double* out, Team& team) const {
  const Indices rows = up_to(x.rows);
  team.run_blocks(x.rows, kMaxBlockRows, static_cast<double>(x.rows * x.columns),
                  [&](Index begin, Index end, int) {
                    for (Index k = 0; k < size(); ++k) {
                      read(x, Positions(rows).subspan(begin, end - begin), k, 0,
                           size() * n_classes_, out + (begin * size() + k) * n_classes_);
                    }
                  });
}

std::unique_ptr<WeightedSum> GivenOutputs::weighted(Vector weights) const {
  return std::make_unique<WeightedOutputs>(*this, n_classes_, std::move(weights));
}

std::shared_ptr<GivenOutputs> describe_outputs(const MatrixView& x, const Samples& samples,
                                               std::span<const Output> outputs) {
  require(is_dense(x), "the sources' outputs must be dense");
  validate_structure(x);
  std::vector<Source> sources;
  for (const Output& output : outputs) {
    require(output.kind <= OutputKind::labels, "a source's kind is not one of OutputKind's values");
    const int only_class = output.only_class.value_or(1);
    require(only_class == 0 || only_class == 1, "only_class must be 0 or 1, but is ", only_class);
    const bool is_single = output.only_class || output.kind == OutputKind::labels;
    sources.push_back({output.kind, 0, is_single ? 1 : samples.n_classes, only_class, 0,
                       Vector(samples.n_classes)});
  }
  const GivenOutputs placed(sources, samples.n_classes);
  require(x.columns == placed.n_inputs(), "X has ", x.columns, " columns, but its sources have ",
          placed.n_inputs());
  sources = placed.sources();
  for (Source& source : sources) {
    if (source.kind == OutputKind::automatic) source.kind = guess_kind(x, samples, source);
    source.floor = choose_floor(x, samples, source);
  }
  return std::make_shared<GivenOutputs>(std::move(sources), samples.n_classes);
}

}  // namespace lindep
