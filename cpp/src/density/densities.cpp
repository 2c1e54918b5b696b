#include "density/densities.hpp"

#include <array>

#include "base/matrix.hpp"
#include "base/scores.hpp"

namespace lindep {
namespace {

// Feature by feature, so that a table is fetched once for many rows.
void add_block(const Densities& densities, const double* by_source, const MatrixView& x,
               Index begin, Index end, double* line, double* sums) {
  const Index width = line_width(densities.n_classes);
  std::array<double, Densities::kMaxRows> buffer;
  const std::span values(buffer.data(), end - begin);
  for (Index k = 0; k < x.columns; ++k) {
    if (densities.places[k] < 0) continue;
    read_column(x, k, begin, values);
    densities.features[densities.places[k]].add_weighted(values, by_source + k * width, line, sums);
  }
}

// In the same order and with the same bits as a block. A lone row would wait on memory for every
// table, so a batch of lines is asked for before any is used.
void add_row(const Densities& densities, const double* by_source, const MatrixView& x, Index row,
             double* line, double* sum) {
  constexpr Index kBatch = 32;
  struct LookUp {
    double value;
    const float* lines;  // Null unless the value lies within a continuous feature's table.
    double fraction;
  };
  const Index n_classes = densities.n_classes;
  const Index width = line_width(n_classes);
  const double prior = 1 / static_cast<double>(n_classes);
  const std::int32_t* places = densities.places.data();
  const Feature* features = densities.features.data();
  std::array<LookUp, kBatch> batch;
  for (Index first = 0; first < x.columns; first += kBatch) {
    const Index last = std::min(first + kBatch, x.columns);
    with_dense(x, [&](const auto& dense) {
      for (Index k = first; k < last; ++k) {
        const double value = dense.values[row * dense.row_stride + k * dense.column_stride];
        batch[k - first] = {value, nullptr, 0};
        if (places[k] < 0) continue;
        const Feature& feature = features[places[k]];
        if (!feature.interpolates() || !feature.grid.covers(value)) continue;
        const auto [node, fraction] = feature.grid.locate(value);
        const float* lines = &feature.table[node * n_classes];
        __builtin_prefetch(lines);
        __builtin_prefetch(lines + 2 * n_classes);
        batch[k - first] = {value, lines, fraction};
      }
    });
    vectorized([=, look_ups = batch.data()]() LINDEP_INLINE {
      for (Index k = first; k < last; ++k) {
        if (places[k] < 0) continue;
        const LookUp& at = look_ups[k - first];
        if (at.lines != nullptr) {
          blend(at.lines, n_classes, width, 1 - at.fraction, at.fraction, -prior, line);
        } else {
          features[places[k]].read({&at.value, 1}, Link::linear, line);
        }
        const double* weights = by_source + k * width;
        for (Index l = 0; l < width; l += 4) quad(sum + l) += quad(weights + l) * quad(line + l);
      }
    });
  }
}

}  // namespace

Vector Densities::bandwidths() const {
  Vector all(n_classes * n_columns(), 1.0);
  for (Index k = 0; k < n_columns(); ++k) {
    for (Index l = 0; places[k] >= 0 && l < n_classes; ++l) {
      all[l * n_columns() + k] = features[places[k]].mixture.bandwidths[l];
    }
  }
  return all;
}

void Densities::add_weighted(const MatrixView& x, Index begin, Index end, const double* weights,
                             double* scratch, double* sums) const {
  if (end - begin == 1) return add_row(*this, weights, x, begin, scratch, sums);
  add_block(*this, weights, x, begin, end, scratch, sums);
}

void Densities::transform(const MatrixView& x, std::optional<Link> link, double* out,
                          Team& team) const {
  require(x.columns == n_columns(), "X has ", x.columns, " features, but the model was fitted on ",
          n_columns());
  validate(x);
  // The output is dense in any case, so each value first moves to where its posteriors will go.
  const Index row_size = x.columns * n_classes;
  if (!is_dense(x)) {
    for (Index cell = 0; cell < x.rows * x.columns; ++cell) out[cell * n_classes] = 0;
    for_each_nonzero(
        x, [&](Index i, Index k, double value) { out[i * row_size + k * n_classes] = value; });
  }
  const MatrixView dense =
      is_dense(x) ? x : MatrixView{x.rows, x.columns, Dense<double>{out, row_size, n_classes}};

  const Index width = line_width(n_classes);
  const double silent = link ? 0 : 1 / static_cast<double>(n_classes);
  const auto size = static_cast<double>(x.rows * row_size);
  team.run_blocks(x.rows, 32, size, [&](Index begin, Index end, int) {
    Vector values(end - begin);
    Vector lines((end - begin) * width);
    for (Index k = 0; k < x.columns; ++k) {
      if (places[k] < 0) {
        std::ranges::fill(lines, silent);
      } else {
        read_column(dense, k, begin, values);
        features[places[k]].read(values, link, lines.data());
      }
      for (Index i = begin; i < end; ++i) {
        std::copy_n(&lines[(i - begin) * width], n_classes, out + i * row_size + k * n_classes);
      }
    }
  });
}

}  // namespace lindep
