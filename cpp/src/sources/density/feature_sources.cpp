#include "sources/density/feature_sources.hpp"

#include "base/matrix.hpp"
#include "sources/row_blocks.hpp"

namespace lindep {
namespace {

constexpr Index kSparseBlockRows = 1024;

// The linear link's terms for a single row, with the same bits as in a block of rows. It would wait
// on memory for every table, so a batch of lines is prefetched before any is used.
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

class WeightedFeatures final : public WeightedSum {
 public:
  WeightedFeatures(const Densities& densities, Link link, Vector weights)
      : densities_(densities),
        link_(link),
        width_(line_width(densities.n_classes)),
        weights_(std::move(weights)),
        at_zero_(densities.features.size() * width_),
        zero_row_(densities.n_classes) {
    for (Index k = 0; k < densities.n_columns(); ++k) {
      const Index place = densities.places[k];
      if (place < 0) continue;
      double* terms = &at_zero_[place * width_];
      densities.features[place].read(std::array{0.0}, link, terms);
      for (Index l = 0; l < densities.n_classes; ++l)
        zero_row_[l] += terms[l] *= weights_[k * width_ + l];
    }
  }

  void add(const MatrixView& x, double* out, Team& team) const override {
    if (!is_dense(x)) return add_sparse(x, out, team);
    add_by_blocks(x.rows, densities_.n_classes, x.columns, out, team,
                  [&](Index begin, Index end, double* lines, double* sums) {
                    if (end - begin == 1 && link_ == Link::linear) {
                      add_row(densities_, weights_.data(), x, begin, lines, sums);
                    } else {
                      add_block(x, begin, end, lines, sums);
                    }
                  });
  }

 private:
  void add_block(const MatrixView& x, Index begin, Index end, double* lines, double* sums) const {
    std::array<double, kMaxBlockRows> buffer;
    const std::span values(buffer.data(), end - begin);
    for (Index k = 0; k < x.columns; ++k) {
      if (densities_.places[k] < 0) continue;
      const Feature& feature = densities_.features[densities_.places[k]];
      read_column(x, k, begin, values);
      if (link_ == Link::linear) {
        feature.add_weighted(values, &weights_[k * width_], lines, sums);
      } else {
        feature.read(values, link_, lines);
        add_products(&weights_[k * width_], width_, lines, ssize(values) * width_, sums);
      }
    }
  }

  // Starts from the scores of a row of zeros, and swaps in the terms of the non-zeros.
  void add_sparse(const MatrixView& x, double* out, Team& team) const {
    const Index n_classes = densities_.n_classes;
    for (Index i = 0; i < x.rows; ++i) {
      for (Index l = 0; l < n_classes; ++l) out[i * n_classes + l] += zero_row_[l];
    }
    const auto swap_in = [&](Index begin, Index end, int) {
      std::array<double, kMaxClasses> line;
      for_each_nonzero(x, begin, end, [&](Index i, Index k, double value) {
        const Index place = densities_.places[k];
        if (place < 0) return;
        densities_.features[place].read({&value, 1}, link_, line.data());
        for (Index l = 0; l < n_classes; ++l) {
          out[i * n_classes + l] +=
              weights_[k * width_ + l] * line[l] - at_zero_[place * width_ + l];
        }
      });
    };
    const auto operations = static_cast<double>(x.rows * ssize(weights_));
    if (stored_by_rows(x)) return team.run_blocks(x.rows, kSparseBlockRows, operations, swap_in);
    for (Index k = 0; k < x.columns; ++k) {  // Columns share the rows' sums, so they take turns.
      swap_in(k, k + 1, 0);
      if (k % 16 == 0) team.poll();
    }
  }

  const Densities& densities_;
  Link link_;
  Index width_;
  Vector weights_;
  Vector at_zero_;   // Each informative feature's terms when it is zero, as a padded line.
  Vector zero_row_;  // Their sum.
};

}  // namespace

void FeatureSources::check(const MatrixView& x) const { validate(x); }

void FeatureSources::write_scores(const MatrixView& x, double* out, Team& team) const {
  densities_->transform(x, link_, out, team);
}

std::unique_ptr<WeightedSum> FeatureSources::weighted(Vector weights) const {
  return std::make_unique<WeightedFeatures>(*densities_, link_, std::move(weights));
}

}  // namespace lindep
