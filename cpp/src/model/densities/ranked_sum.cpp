#include "model/densities/ranked_sum.hpp"

#include "base/matrix_copy.hpp"
#include "model/row_blocks.hpp"

namespace lindep {
namespace {

// It is -1 for a missing value.
template <class Knots>
LINDEP_INLINE inline std::int32_t position_in(const Knots& knots, Index lane, double value) {
  const double position =
      position_of(value, knots, [=](const auto& numbers) LINDEP_INLINE { return numbers[lane]; });
  return static_cast<std::int32_t>(std::isnan(position) ? -1 : position);
}

// For a run of classes, and zero beyond the last.
[[gnu::noinline]] std::array<double, kRun> origins_of(const RankTables& tables, Index index,
                                                      Index first) {
  std::array<double, kRun> origins{};
  for (Index l = first; l < std::min(first + kRun, tables.n_classes); ++l)
    origins[l - first] = tables.origin(index, l);
  return origins;
}

}  // namespace

RankedSum::RankedSum(const Densities& densities, const Vector& weights)
    : tables_(densities.ranked.get()),
      n_classes_(densities.n_classes),
      width_(line_width(n_classes_)) {
  weights_.reserve(densities.n_ranked() * width_ / 4);
  knots_.reserve(ceil_div(densities.n_ranked(), kTile));
  for (std::int32_t k = 0; k < densities.n_columns(); ++k) {
    const std::int32_t index = densities.feature_of[k];
    if (!densities.is_ranked(index)) continue;
    const Index lane = ssize(columns_) % kTile;
    Knots& knots = lane == 0 ? knots_.emplace_back() : knots_.back();
    const RankMap& map = tables_->maps[index];
    for (int i = 0; i < kKnots; ++i) knots.values[i][lane] = map.values[i];
    for (int i = 0; i + 1 < kKnots; ++i) knots.slopes[i][lane] = map.slopes[i];
    knots.first[lane] = map.first;
    columns_.push_back(k);
    indices_.push_back(index);
    for (Index l = 0; l < width_; l += 4)
      std::copy_n(&weights[k * width_ + l], 4, weights_.emplace_back().data());
  }

  // Summed just as a row's terms are, so that a row of missing values gets exact zeros.
  origins_.resize(knots_.size() * width_);
  Vector sums(origins_.size());
  const std::int32_t missing = -1;
  for (Index first = 0; first < ssize(columns_); first += kTile)
    add_terms(first, std::min(kTile, ssize(columns_) - first), &missing, 0, 1,
              &sums[first / kTile * width_]);
  origins_ = std::move(sums);
}

void RankedSum::add(const MatrixView& x, Index begin, Index end, double* sums) const {
  constexpr Index kFewRows = 6;  // They would leave most of a vector empty.
  if (end - begin >= kFewRows) return add_block(x, begin, end, sums);
  for (Index i = begin; i < end; ++i) add_row(x, i, sums + (i - begin) * width_);
}

void RankedSum::add_row(const MatrixView& x, Index row, double* sum) const {
  constexpr Index kBatch = 8 * kTile;
  std::array<double, kBatch> values{};
  std::array<std::int32_t, kBatch> positions;
  for (Index first = 0; first < ssize(columns_); first += kBatch) {
    const Index count = std::min(kBatch, ssize(columns_) - first);
    read_cells(x, row, Positions(columns_).subspan(first, count), values.data());
    widely_vectorized([=, this, value = values.data(), at = positions.data()]() LINDEP_INLINE {
      for (Index tile = 0; tile < count; tile += kTile) {
        const Knots& knots = knots_[(first + tile) / kTile];
#pragma omp simd
        for (Index c = 0; c < kTile; ++c) at[tile + c] = position_in(knots, c, value[tile + c]);
      }
    });
    add_terms(first, count, positions.data(), 1, 1, sum);
  }
}

void RankedSum::add_block(const MatrixView& x, Index begin, Index end, double* sums) const {
  const Index n_rows = end - begin;
  std::array<std::array<double, kMaxBlockRows>, kTile> values;
  std::array<std::int32_t, kTile * kMaxBlockRows> positions;
  for (Index first = 0; first < ssize(columns_); first += kTile) {
    const Index count = std::min(kTile, ssize(columns_) - first);
    const Index ahead = columns_[std::min(first + 2 * kTile, ssize(columns_) - 1)];
    with_dense(x, [&, columns = &columns_[first]](const auto& dense) {
      for (Index i = 0; i < n_rows; ++i) {
        const auto* row = dense.values + (begin + i) * dense.row_stride;
        for (Index c = 0; c < count; ++c) values[c][i] = row[columns[c] * dense.column_stride];
        __builtin_prefetch(row + ahead * dense.column_stride);
      }
    });
    const auto& knots = knots_[first / kTile];
    widely_vectorized([=, &values, &knots, at = positions.data()]() LINDEP_INLINE {
      for (Index c = 0; c < count; ++c) {
#pragma omp simd
        for (Index i = 0; i < n_rows; ++i)
          at[c * kMaxBlockRows + i] = position_in(knots, c, values[c][i]);
      }
    });
    add_terms(first, count, positions.data(), kMaxBlockRows, n_rows, sums);
  }
}

void RankedSum::add_terms(Index first, Index count, const std::int32_t* positions, Index stride,
                          Index n_rows, double* sums) const {
  vectorized([=, this, n_classes = n_classes_, width = width_, size = tables_->table_size(),
              tables = tables_->table(0), indices = &indices_[first]]() LINDEP_INLINE {
    for_each_run(width, [=, this](Index l, auto quads) LINDEP_INLINE {
      for (Index tile = 0; tile < count; tile += kTile) {
        const double* origins = &origins_[(first + tile) / kTile * width + l];
        const Four* first_weights = &weights_[((first + tile) * width + l) / 4];
        for (Index i = 0; i < n_rows; ++i) {
          Quad sum[quads]{};  // NOLINT(modernize-avoid-c-arrays)
          const Four* weights = first_weights;
          for (Index c = tile; c < std::min(tile + kTile, count); ++c, weights += width / 4) {
            const Index position = positions[c * stride + i];
            if (position < 0) [[unlikely]] {
              const auto own = origins_of(*tables_, indices[c], l);
              for (int q = 0; q < quads; ++q) sum[q] += quad(weights[q].data()) * quad(&own[4 * q]);
              continue;
            }
            const float* below = tables + indices[c] * size + node_at(position) * n_classes + l;
            const float* above = below + n_classes;
            const double t = fraction_at(position);
            for (int q = 0; q < quads; ++q)
              sum[q] += quad(weights[q].data()) *
                        ((1 - t) * widened(below + 4 * q) + t * widened(above + 4 * q));
          }
          for (int q = 0; q < quads; ++q)
            quad(sums + i * width + l + 4 * q) += sum[q] - quad(origins + 4 * q);
        }
      }
    });
  });
}

}  // namespace lindep
