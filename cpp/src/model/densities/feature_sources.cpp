#include "model/densities/feature_sources.hpp"

#include "base/matrix.hpp"
#include "model/row_blocks.hpp"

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
        const double on_axis = feature.on_axis(value);
        if (!feature.interpolates() || !feature.centre.empty() || !feature.grid.covers(on_axis))
          continue;
        const auto [node, fraction] = feature.grid.locate(on_axis);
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

// The terms of ranked features for a block of rows. A few features at a time serve all the rows,
// while their tables are in the first-level cache.
void add_ranked(const Densities& densities, const double* weights, const double* origins,
                const MatrixView& x, Index begin, Index end, double* sums) {
  constexpr Index kTogether = 16;
  const RankTables& tables = *densities.ranked;
  const Index n_classes = densities.n_classes;
  const Index width = line_width(n_classes);
  const Index n_rows = end - begin;
  std::array<std::array<double, kMaxBlockRows>, kTogether> values;
  std::array<Index, kTogether> columns;
  for (Index k = 0; k < x.columns;) {
    Index count = 0;
    for (; k < x.columns && count < kTogether; ++k) {
      if (densities.is_ranked(densities.places[k])) columns[count++] = k;
    }
    with_dense(x, [&](const auto& dense) {
      for (Index i = 0; i < n_rows; ++i) {
        const auto* row = dense.values + (begin + i) * dense.row_stride;
        for (Index c = 0; c < count; ++c) values[c][i] = row[columns[c] * dense.column_stride];
        __builtin_prefetch(row + std::min(k + kTogether, x.columns - 1) * dense.column_stride);
      }
    });
    widely_vectorized([&, n_classes, width, n_rows, sums]() LINDEP_INLINE {
      std::array<std::array<std::int32_t, kMaxBlockRows>, kTogether> positions;
      std::array<const float*, kTogether> table;
      std::array<const double*, kTogether> origin;
      std::array<const double*, kTogether> weight;
      for (Index c = 0; c < count; ++c) {
        const Index place = densities.places[columns[c]];
        const RankMap map = tables.maps[place];
        table[c] = tables.table(place);
        origin[c] = origins + place * width;
        weight[c] = weights + columns[c] * width;
#pragma omp simd
        for (Index i = 0; i < n_rows; ++i) {
          const double position = map.position(values[c][i]);
          positions[c][i] = static_cast<std::int32_t>(std::isnan(position) ? -1 : position);
        }
        for (Index i = 0; n_rows < 4 && i < n_rows; ++i)
          prefetch(table[c] + node_at(positions[c][i]) * n_classes, 2 * n_classes + 16);
      }
      for_each_run(width, [&](Index l, auto quads) LINDEP_INLINE {
        for (Index i = 0; i < n_rows; ++i) {
          Quad sum[quads];  // NOLINT(modernize-avoid-c-arrays)
          for (int q = 0; q < quads; ++q) sum[q] = quad(sums + i * width + l + 4 * q);
          for (Index c = 0; c < count; ++c) {
            const Index position = positions[c][i];
            if (position < 0) continue;
            const float* line = table[c] + node_at(position) * n_classes;
            const double t = fraction_at(position);
            for (Index q = 0, at = l; q < quads; ++q, at += 4) {
              const Quad score = (1 - t) * widened(line + at) +
                                 (t * widened(line + n_classes + at) - quad(origin[c] + at));
              sum[q] += quad(weight[c] + at) * score;
            }
          }
          for (int q = 0; q < quads; ++q) quad(sums + i * width + l + 4 * q) = sum[q];
        }
      });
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

        zero_row_(densities.n_classes) {
    Vector line(width_);
    origins_.resize(densities.n_ranked() * width_);
    for (Index k = 0; k < densities.n_columns(); ++k) {
      const Index place = densities.places[k];
      if (place < 0) continue;
      densities.read(place, std::array{0.0}, link, line.data());
      for (Index l = 0; l < densities.n_classes; ++l) {
        zero_row_[l] += line[l] *= weights_[k * width_ + l];
        if (densities.is_ranked(place))
          origins_[place * width_ + l] = densities.ranked->origin(place, l);
      }
      if (densities.is_ranked(place)) continue;
      unranked_.push_back(static_cast<std::int32_t>(k));
      at_zero_.insert(at_zero_.end(), line.begin(), line.end());
    }
  }

  void add(const Input& input, double* out, Team& team) const override {
    const MatrixView& x = input.x;
    if (!is_dense(x)) return add_sparse(x, out, team);
    add_by_blocks(x.rows, densities_.n_classes, x.columns, out, team,
                  [&](Index begin, Index end, double* lines, double* sums) {
                    if (densities_.ranked)
                      add_ranked(densities_, weights_.data(), origins_.data(), x, begin, end, sums);
                    if (end - begin == 1 && link_ == Link::linear && !densities_.ranked) {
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
    for (const Index k : unranked_) {
      const Feature& feature = densities_.feature(densities_.places[k]);
      read_column(x, k, begin, values);
      if (link_ == Link::linear && feature.centre.empty()) {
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
      std::array<double, kMaxClasses> spare;
      for_each_nonzero(x, begin, end, [&](Index i, Index k, double value) {
        const Index place = densities_.places[k];
        if (place < 0) return;
        densities_.read(place, {&value, 1}, link_, line.data());
        const double* at_zero = densities_.is_ranked(place)
                                    ? spare.data()
                                    : &at_zero_[(place - densities_.n_ranked()) * width_];
        if (densities_.is_ranked(place)) {
          densities_.read(place, std::array{0.0}, link_, spare.data());
          for (Index l = 0; l < n_classes; ++l) spare[l] *= weights_[k * width_ + l];
        }
        for (Index l = 0; l < n_classes; ++l) {
          out[i * n_classes + l] += weights_[k * width_ + l] * line[l] - at_zero[l];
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
  Indices unranked_;  // The informative columns that are not in the ranked tables.
  Vector at_zero_;    // Each informative feature's terms when it is zero, unless ranked.
  Vector zero_row_;   // Their sum.
  Vector origins_;    // Of each ranked feature, as a padded line.
};

}  // namespace

void FeatureSources::share_out(const Input& input, const Terms& part, Team& team) const {
  const Index n = densities_->n_classes;
  if (part.views.empty()) {
    std::transform(part.terms, part.terms + input.x.rows * size() * n, part.sums, part.sums,
                   std::plus());
    return;
  }
  add_by_view(input.x.rows, size(), n, part, team);
}

std::unique_ptr<WeightedSum> FeatureSources::weighted(Vector weights) const {
  return std::make_unique<WeightedFeatures>(*densities_, link_, std::move(weights));
}

}  // namespace lindep
