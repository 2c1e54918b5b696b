#include "model/outputs/outputs.hpp"

#include "base/choices.hpp"
#include "base/matrix.hpp"
#include "model/link.hpp"
#include "model/row_blocks.hpp"
#include "numeric/elementary.hpp"

namespace lindep {
namespace {

using Source = Outputs::Source;

constexpr double kLargestOutput = 1e100;  // Larger ones count as this, so that no sum overflows.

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

void divide_out(const double* priors, Index n_classes, double* line) {
  double total = 0;
  for (Index l = 0; l < n_classes; ++l) total += line[l] = std::max(line[l], 0.0) / priors[l];
  for (Index l = 0; l < n_classes; ++l) line[l] /= total;
}

// Calls `use(source)` once each source's padded lines for a block of rows are in `lines`.
void for_each_source(const Outputs& sources, const MatrixView& x, Index begin, Index end,
                     double* lines, Callback<Index> use) {
  std::array<std::int32_t, kMaxBlockRows> rows;
  std::iota(rows.begin(), rows.begin() + (end - begin), begin);
  std::fill_n(lines, (end - begin) * line_width(sources.n_classes()), 0.0);
  for (Index k = 0; k < sources.size(); ++k) {
    sources.read_scores(x, Positions(rows).first(end - begin), k, lines);
    use(k);
  }
}

class WeightedOutputs final : public WeightedSum {
 public:
  WeightedOutputs(const Outputs& sources, Vector weights)
      : sources_(sources), weights_(std::move(weights)) {}

  void add(const Input& input, double* out, Team& team) const override {
    const Index width = line_width(sources_.n_classes());
    add_by_blocks(input.x.rows, sources_.n_classes(), sources_.size(), out, team,
                  [&](Index begin, Index end, double* lines, double* sums) {
                    for_each_source(sources_, input.x, begin, end, lines, [&](Index k) {
                      add_products(&weights_[k * width], width, lines, (end - begin) * width, sums);
                    });
                  });
  }

 private:
  const Outputs& sources_;
  Vector weights_;
};

}  // namespace

Extent::Extent(const MatrixView& x, Index row, const Source& source) {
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

bool Extent::is_probabilities(Index n_columns) const {
  const double tolerance = std::min(0.01 + 0.005 * static_cast<double>(n_columns), 0.25);
  return low >= -1e-3 && high <= 1.01 && (n_columns == 1 || std::abs(sum - 1) <= tolerance);
}

Outputs::Outputs(std::vector<Source> sources, Vector centres, Index n_classes)
    : sources_(std::move(sources)),
      lines_(std::move(centres)),
      n_classes_(n_classes),
      as_posteriors_(false),
      link_(Link::log) {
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

Outputs::Outputs(Index n_sources, Index n_classes, Link link, Vector priors)
    : sources_(n_sources, {.n_columns = n_classes}),
      lines_(std::move(priors)),
      n_classes_(n_classes),
      as_posteriors_(true),
      link_(link) {
  for (Index k = 0; k < n_sources; ++k) sources_[k].first_column = k * n_classes;
}

Outputs::Outputs(const Outputs& from, Index first, Index count)
    : n_classes_(from.n_classes_), as_posteriors_(from.as_posteriors_), link_(from.link_) {
  append(from, first, count);
}

void Outputs::append(const Outputs& from, Index first, Index count) {
  require(from.as_posteriors_ == as_posteriors_ &&
              (size() == 0 || from.lines_.empty() == lines_.empty()),
          "the members are not all read in the same way");
  for (Index k = first; k < first + count; ++k) {
    const Index column = n_columns();
    sources_.emplace_back(from.sources_[k]).first_column = column;
    for (Index l = 0; l < n_classes_ && !from.lines_.empty(); ++l)
      lines_.push_back(from.lines_[k * n_classes_ + l]);
  }
}

Index Outputs::n_columns() const {
  return sources_.empty() ? 0 : sources_.back().first_column + sources_.back().n_columns;
}

void Outputs::check(const Input& input, Positions columns) const {
  constexpr double kTolerance = 1e-3;  // Of posteriors.
  const MatrixView& x = input.x;
  require(is_dense(x) && columns.empty(), "the sources' outputs must be dense");
  validate_structure(x);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index k = 0; k < size(); ++k) {
      const Extent row(x, i, sources_[k]);
      if (as_posteriors_) {
        require(row.low >= -kTolerance && row.high <= 1 + kTolerance &&
                    !(std::abs(row.sum - 1) > kTolerance),
                "row ", i, " of source ", k, " is not probabilities that sum to 1 over the ",
                n_classes_, " classes. Pass logits through a softmax, give raw match scores to ",
                "fit_lfdm, mark a missing score with NaN, and list the classes in ",
                "Targets::classes if the labels lack one.");
      } else if (!row.absent() && !suits(row, sources_[k], n_classes_)) {
        require(false, "row ", i, " of source ", k, " does not hold ",
                row.finite() ? "" : "finite ", name_of(sources_[k].kind),
                ", which is that source's kind. Its values run from ", row.low, " to ", row.high,
                ". State the kind when fitting, and mark a missing output with NaN.");
      }
    }
  }
}

void Outputs::read_scores(const MatrixView& x, Positions rows, Index source, double* out) const {
  if (as_posteriors_) return read_as_posteriors(x, rows, source, out);
  read_evidence(x, rows, source, 0, line_width(n_classes_), out);
}

void Outputs::read_evidence(const MatrixView& x, Positions rows, Index source, double absent,
                            Index stride, double* out) const {
  vectorized([=, &x, &from = sources_[source], n = n_classes_,
              centre = &lines_[source * n_classes_]]() LINDEP_INLINE {
    for (Index i = 0; i < ssize(rows); ++i) {
      double* line = out + i * stride;
      read_row(x, rows[i], from.first_column, std::span(line, from.n_columns));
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
      for (Index l = 0; l < n; ++l) line[l] -= centre[l];
    }
  });
}

void Outputs::read_as_posteriors(const MatrixView& x, Positions rows, Index source,
                                 double* out) const {
  const Index n_classes = n_classes_;
  constexpr Index kBatch = 256;  // The link finds the lines still in the cache.
  constexpr Index kAhead = 16;
  const Index width = line_width(n_classes);
  const double prior = 1 / static_cast<double>(n_classes);
  const double* held = lines_.empty() ? nullptr : &lines_[source * n_classes];
  with_dense(x, [=, link = link_](const auto& dense) {
    const auto* first = dense.values + source * n_classes * dense.column_stride;
    for (Index begin = 0; begin < ssize(rows); begin += kBatch) {
      const Index end = std::min(begin + kBatch, ssize(rows));
      for (Index i = begin; i < end; ++i) {
        __builtin_prefetch(first + rows[std::min(i + kAhead, ssize(rows) - 1)] * dense.row_stride);
        const auto* from = first + rows[i] * dense.row_stride;
        double* line = out + i * width;
        std::fill_n(line + width - 4, 4, prior);
        double sum = 0;
        for (Index l = 0; l < n_classes; ++l) sum += line[l] = from[l * dense.column_stride];
        if (held != nullptr) divide_out(held, n_classes, line);
        if (std::isnan(sum)) std::fill_n(line, n_classes, prior);
      }
      apply_link(link, out + begin * width, end - begin, n_classes);
    }
  });
}

void Outputs::write_scores(const Input& input, double* out, Team& team) const {
  const Index width = line_width(n_classes_);
  team.run_blocks(input.x.rows, kMaxBlockRows, static_cast<double>(input.x.rows * input.x.columns),
                  [&](Index begin, Index end, int) {
                    Vector lines((end - begin) * width);
                    for_each_source(*this, input.x, begin, end, lines.data(), [&](Index k) {
                      for (Index i = begin; i < end; ++i)
                        std::copy_n(&lines[(i - begin) * width], n_classes_,
                                    out + (i * size() + k) * n_classes_);
                    });
                  });
}

void Outputs::write_probabilities(const Input& /*input*/, double* /*out*/, Team& /*team*/) const {
  require(false, "a combiner's sources are its input");
}

// Outputs have no views, so there is one of them all.
void Outputs::share_out(const Input& input, const Terms& part, Team& /*team*/) const {
  require(!part.views.empty(), "a combiner is explained by its sources");
  const Index row_size = size() * n_classes_;
  for (Index e = 0; e < input.x.rows * row_size; ++e)
    part.sums[e / row_size * ssize(part.views) * n_classes_ + e % n_classes_] += part.terms[e];
}

std::unique_ptr<WeightedSum> Outputs::weighted(Vector weights) const {
  return std::make_unique<WeightedOutputs>(*this, std::move(weights));
}

}  // namespace lindep
