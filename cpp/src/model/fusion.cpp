#include "model/fusion.hpp"

#include <array>
#include <numeric>

#include "base/matrix.hpp"
#include "base/samples.hpp"
#include "model/tensor.hpp"

namespace lindep {
namespace {

// Rows are scored in blocks, source by source, so that a table is fetched once for many rows.
constexpr Index kMaxBlock = Densities::kMaxRows;
constexpr Index kSparseBlock = 1024;
using Lines = std::array<double, kMaxClasses>;

Index block_size(Index n_classes) {
  return std::min(kMaxBlock, kMaxClasses / line_width(n_classes));
}

// Adds each line times the weights to the same line of `sums`.
void add_products(const double* weights, Index width, const double* lines, Index size,
                  double* sums) {
  vectorized([=]() LINDEP_INLINE {
    for (Index l = 0; l < width; l += 4) {
      const Quad w = quad(weights + l);
      for (Index at = l; at < size; at += width) quad(sums + at) += w * quad(lines + at);
    }
  });
}

}  // namespace

Vector Fusion::intercepts() const {
  Vector all(n_classes);
  for (Index l = 0; l < n_classes; ++l) all[l] = intercept(l);
  return all;
}

Predictor::Predictor(Fusion fusion)
    : fusion_(std::move(fusion)), zero_scores_(fusion_.intercepts()) {
  active_instruction_set();  // Its first call allocates, which a prediction must not.
  const Index width = line_width(fusion_.n_classes);
  const Index n_sources = fusion_.n_sources();
  by_source_.resize(n_sources * width);
  for (Index l = 0; l < fusion_.n_classes; ++l) {
    for (Index k = 0; k < n_sources; ++k)
      by_source_[k * width + l] = fusion_.weights[l * n_sources + k];
  }
  if (!fusion_.densities) return;
  const Densities& densities = *fusion_.densities;
  at_zero_.resize(densities.features.size() * width);
  for (Index k = 0; k < n_sources; ++k) {
    const Index place = densities.places[k];
    if (place < 0) continue;
    double* terms = &at_zero_[place * width];
    densities.features[place].read(std::array{0.0}, fusion_.link, terms);
    for (Index l = 0; l < fusion_.n_classes; ++l)
      zero_scores_[l] += terms[l] *= by_source_[k * width + l];
  }
}

void Predictor::check_width(const MatrixView& x) const {
  require(x.columns == fusion_.n_inputs(), "X has ", x.columns,
          " columns, but the model was fitted on ", fusion_.n_inputs());
}

void Predictor::check(const MatrixView& x) const {
  check_width(x);
  if (!fusion_.densities) validate_tensor(x, fusion_.n_classes);
  validate(x);
}

// Writes a source's centred scores for a block of rows, unless it is one that says nothing.
bool Predictor::read_source(const MatrixView& x, Index source, Index begin, Index end,
                            double* lines) const {
  if (!fusion_.densities) {
    std::array<std::int32_t, kMaxBlock> rows;
    std::iota(rows.begin(), rows.begin() + (end - begin), begin);
    read_tensor(x, Positions(rows).first(end - begin), source, fusion_.n_classes, fusion_.link,
                lines);
    return true;
  }
  const Index place = fusion_.densities->places[source];
  if (place < 0) return false;
  std::array<double, kMaxBlock> values;
  read_column(x, source, begin, std::span(values).first(end - begin));
  fusion_.densities->features[place].read(Values(values).first(end - begin), fusion_.link, lines);
  return true;
}

void Predictor::score_dense(const MatrixView& x, Index begin, Index end, double* out) const {
  const Index n_classes = fusion_.n_classes;
  const Index width = line_width(n_classes);
  const Index size = (end - begin) * width;
  alignas(64) Lines lines;
  alignas(64) Lines sums;
  std::fill_n(sums.begin(), size, 0.0);
  if (!fusion_.densities || fusion_.link != Link::linear) {
    for (Index k = 0, n = fusion_.n_sources(); k < n; ++k) {
      if (!read_source(x, k, begin, end, lines.data())) continue;
      add_products(&by_source_[k * width], width, lines.data(), size, sums.data());
    }
  } else {
    fusion_.densities->add_weighted(x, begin, end, by_source_.data(), lines.data(), sums.data());
  }
  for (Index i = begin; i < end; ++i) {
    for (Index l = 0; l < n_classes; ++l) {
      out[i * n_classes + l] = sums[(i - begin) * width + l] + fusion_.intercept(l);
    }
  }
}

void Predictor::start_sparse(Index n_rows, double* out) const {
  for (Index i = 0; i < n_rows; ++i) std::ranges::copy(zero_scores_, out + i * fusion_.n_classes);
}

// From the scores of a row of zeros, swaps in the terms of the non-zeros in some stored lines.
void Predictor::score_sparse(const MatrixView& x, Index begin, Index end, double* out) const {
  const Index n_classes = fusion_.n_classes;
  const Index width = line_width(n_classes);
  Lines line;
  for_each_nonzero(x, begin, end, [&](Index i, Index k, double value) {
    const Index place = fusion_.densities->places[k];
    if (place < 0) return;
    fusion_.densities->features[place].read({&value, 1}, fusion_.link, line.data());
    for (Index l = 0; l < n_classes; ++l) {
      out[i * n_classes + l] += by_source_[k * width + l] * line[l] - at_zero_[place * width + l];
    }
  });
}

void Predictor::scores(const MatrixView& x, double* out) const {
  check(x);
  if (!is_dense(x)) {
    start_sparse(x.rows, out);
    return score_sparse(x, 0, n_stored_lines(x), out);
  }
  const Index block = block_size(fusion_.n_classes);
  for (Index i = 0; i < x.rows; i += block) score_dense(x, i, std::min(x.rows, i + block), out);
}

void Predictor::scores(const MatrixView& x, double* out, Team& team) const {
  check(x);
  const auto operations = static_cast<double>(x.rows * ssize(fusion_.weights));
  if (is_dense(x)) {
    return team.run_blocks(x.rows, block_size(fusion_.n_classes), operations,
                           [&](Index begin, Index end, int) { score_dense(x, begin, end, out); });
  }
  start_sparse(x.rows, out);
  const auto score = [&](Index begin, Index end, int) { score_sparse(x, begin, end, out); };
  if (stored_by_rows(x)) return team.run_blocks(x.rows, kSparseBlock, operations, score);
  for (Index k = 0; k < x.columns; ++k) {  // Columns share the rows' sums, so they take turns.
    score(k, k + 1, 0);
    if (k % 16 == 0) team.poll();
  }
}

void Predictor::contributions(const MatrixView& x, double* out, Team& team) const {
  const Index n_classes = fusion_.n_classes;
  const Index n_sources = fusion_.n_sources();
  const Index width = line_width(n_classes);
  if (fusion_.densities) {
    fusion_.densities->transform(x, fusion_.link, out, team);
  } else {
    check(x);
    Lines line;
    for (Index cell = 0; cell < x.rows * n_sources; ++cell) {
      read_source(x, cell % n_sources, cell / n_sources, cell / n_sources + 1, line.data());
      std::copy_n(line.begin(), n_classes, out + cell * n_classes);
    }
  }
  for (Index cell = 0; cell < x.rows * n_sources; ++cell) {
    const double* weights = &by_source_[cell % n_sources * width];
    for (Index l = 0; l < n_classes; ++l) out[cell * n_classes + l] *= weights[l];
  }
}

}  // namespace lindep
