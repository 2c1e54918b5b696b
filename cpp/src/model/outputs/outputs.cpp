#include "model/outputs/outputs.hpp"

#include "base/choices.hpp"
#include "base/matrix.hpp"
#include "model/link.hpp"
#include "model/row_blocks.hpp"
#include "numeric/elementary.hpp"

namespace lindep {
namespace {

using Source = Outputs::Source;

bool suits(const Extent& row, const Source& source, Index n_classes) {
  switch (source.kind) {
    case OutputKind::probabilities:
      // One column may be a similarity that was taken for a probability. That can stray a little,
      // but -1 is a code.
      return source.n_columns == 1 ? row.low > -1 && row.high < 2 : row.is_probabilities();
    case OutputKind::labels:
      return row.sum >= 0 && row.sum < static_cast<double>(n_classes) &&
             row.sum == std::floor(row.sum);
    case OutputKind::logits:
      return true;
    default:
      return row.finite();
  }
}

Extent extent_of(const MatrixView& x, Index row, const Source& source) {
  Extent extent;
  with_dense(x, [&](const auto& dense) {
    extent = {dense.values + row * dense.row_stride + source.first_column * dense.column_stride,
              source.n_columns, dense.column_stride};
  });
  return extent;
}

// Turns logits into log probabilities.
LINDEP_INLINE inline void normalise_logits(Index n, double* line) {
  const double top = *std::max_element(line, line + n);
  double total = 0;
  for (Index l = 0; l < n; ++l) total += exp_negative(line[l] -= top);
  const double shift = std::isnan(total) ? total : log_positive(total);
  for (Index l = 0; l < n; ++l) line[l] -= shift;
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
    const auto add_block = [&](Index begin, Index end, double* lines, double* sums) {
      for_each_source(sources_, input.x, begin, end, lines, [&](Index k) {
        add_products(&weights_[k * width], width, lines, (end - begin) * width, sums);
      });
    };
    add_by_blocks(input.x.rows, sources_.n_classes(), sources_.size(), out, team, add_block);
  }

 private:
  const Outputs& sources_;
  Vector weights_;
};

}  // namespace

std::string source_name(std::span<const std::string> names, Index source) {
  return message("'", names.empty() ? message("view_", source) : names[source], "'");
}

void Source::check(const Extent& row, Index row_number, Index number, Index n_classes) const {
  if (row.absent() || suits(row, *this, n_classes)) return;
  require(false, "row ", row_number, " of source ", number, " does not hold ",
          row.finite() ? "" : "finite ", name_of(kind),
          ", which is that source's kind. Its values run from ", row.low, " to ", row.high,
          ". State the kind when fitting, and mark a missing output with NaN.");
}

void Source::read(const MatrixView& x, Positions rows, Index stride, double* lines) const {
  with_dense(x, [&, count = n_columns](const auto& dense) {
    const auto* first = dense.values + first_column * dense.column_stride;
    for (Index i = 0; i < ssize(rows); ++i) {
      const auto* from = first + rows[i] * dense.row_stride;
      lines[i * stride] = from[0];
      for (Index l = 1; l < count; ++l) lines[i * stride + l] = from[l * dense.column_stride];
    }
  });
}

void Source::widen(Index n_classes, Index stride, std::span<double> lines) const {
  if (kind == OutputKind::labels) {
    for (Index e = 0; e < ssize(lines); e += stride) {
      const double label = lines[e];
      for (Index l = 0; l < n_classes; ++l)
        lines[e + l] =
            std::isnan(label) ? label : static_cast<double>(label == static_cast<double>(l));
    }
  } else if (n_columns == 1) {
    for (Index e = 0; e < ssize(lines); e += stride) {
      const double value = lines[e];
      lines[e + 1 - only_class] = kind == OutputKind::probabilities ? 1 - value : 0;
      lines[e + only_class] = value;
    }
  }
  const double sign = kind == OutputKind::distances ? -1 : 1;
  vectorized([=]() LINDEP_INLINE {
    for (double& value : lines) value = sign * std::clamp(value, -kLargestOutput, kLargestOutput);
  });
}

void Source::take_logarithms(Index n_classes, Index stride, std::span<double> lines) const {
  if (kind == OutputKind::scores && floor > 0) {
    for (double& value : lines)
      value = std::isnan(value) ? value : log_positive(std::max(value, 0.0) + floor);
  }
  if (kind != OutputKind::probabilities && kind != OutputKind::logits) return;
  vectorized(
      [=, are_logits = kind == OutputKind::logits, floor = floor, knee = knee]() LINDEP_INLINE {
        for (Index e = 0; e < ssize(lines) && are_logits; e += stride)
          normalise_logits(n_classes, &lines[e]);
        if (are_logits && floor > 0) {
          for (double& value : lines) value = std::isnan(value) ? value : exp_negative(value);
        }
        if (!are_logits || floor > 0) {
          for (double& value : lines)
            value = std::isnan(value) ? value : log_positive(std::clamp(value, 0.0, 1.0) + floor);
        }
        for (double& value : lines) value = value < knee ? knee * (2 - knee / value) : value;
      });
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
      const Extent row = extent_of(x, i, sources_[k]);
      if (as_posteriors_) {
        require(row.low >= -kTolerance && row.high <= 1 + kTolerance &&
                    !(std::abs(row.sum - 1) > kTolerance),
                "row ", i, " of source ", k, " is not probabilities that sum to 1 over the ",
                n_classes_, " classes. Pass logits through a softmax, give raw match scores to ",
                "fit_lfdm, mark a missing score with NaN, and list the classes in ",
                "Targets::classes if the labels lack one.");
      } else {
        sources_[k].check(row, i, k, n_classes_);
      }
    }
  }
}

void Outputs::warn_of_scale(const MatrixView& x, std::span<const std::string> names,
                            Team& team) const {
  constexpr Index kMostRows = 64;
  const Index count = std::min(x.rows, kMostRows);
  std::array<Extent, kMostRows> rows;
  std::string unlike;
  for (Index k = 0; k < size() && unlike.size() < 100; ++k) {
    Index n_finite = 0;
    for (Index i = 0; i < count; ++i) {
      rows[n_finite] = extent_of(x, i * x.rows / count, sources_[k]);
      n_finite += static_cast<Index>(!rows[n_finite].absent() && rows[n_finite].finite());
    }
    if (sources_[k].scale.is_unlike(std::span(rows).first(n_finite)))
      unlike += message(unlike.empty() ? "" : ", ", source_name(names, k));
  }
  if (unlike.empty()) return;
  team.warn(message("The sources [", unlike,
                    "] seem to be on another scale than in the fit, such as ",
                    "probabilities in place of logits, so the predictions are unreliable."));
}

bool Outputs::is_absent(const MatrixView& x, Index row, Index source) const {
  return extent_of(x, row, sources_[source]).absent();
}

void Outputs::read_scores(const MatrixView& x, Positions rows, Index source, double* out) const {
  as_posteriors_ ? read_as_posteriors(x, rows, source, out) : read_evidence(x, rows, source, out);
}

void Outputs::read_evidence(const MatrixView& x, Positions rows, Index source, double* out) const {
  const Index n = n_classes_;
  const Index width = line_width(n);
  const std::span lines(out, ssize(rows) * width);
  const Source& from = sources_[source];
  std::ranges::fill(lines, 0.0);
  from.read(x, rows, width, out);
  from.widen(n, width, lines);
  from.take_logarithms(n, width, lines);
  const double* centre = &lines_[source * n];
  for (double* line = out; line < out + ssize(lines); line += width) {
    const double mean = std::reduce(line, line + n) / static_cast<double>(n);
    for (Index l = 0; l < width; ++l)
      line[l] = l < n && !std::isnan(mean) ? line[l] - mean - centre[l] : 0;
  }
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
  const auto write_block = [&](Index begin, Index end, int) {
    Vector lines((end - begin) * width);
    for_each_source(*this, input.x, begin, end, lines.data(), [&](Index k) {
      for (Index i = begin; i < end; ++i)
        std::copy_n(&lines[(i - begin) * width], n_classes_, out + (i * size() + k) * n_classes_);
    });
  };
  team.run_blocks(input.x.rows, kMaxBlockRows, static_cast<double>(input.x.rows * input.x.columns),
                  write_block);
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
