#include "model/kernels/embedding.hpp"

#include <cmath>

#include "model/sentinel.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

LINDEP_INLINE inline double signed_root(double value) {
  return std::copysign(std::sqrt(std::abs(value)), value);
}

double interpolate(const RankEmbedding::Dim& dim, double value) {
  const Index above =
      std::upper_bound(dim.knots.begin(), dim.knots.end(), value) - dim.knots.begin();
  if (above == 0 || above == ssize(dim.knots)) return dim.values[std::max<Index>(above - 1, 0)];
  const double fraction =
      (value - dim.knots[above - 1]) / (dim.knots[above] - dim.knots[above - 1]);
  return dim.values[above - 1] + fraction * (dim.values[above] - dim.values[above - 1]);
}

}  // namespace

ColumnSet::ColumnSet(Indices columns)
    : columns_(std::move(columns)),
      slots_(up_to(size())),
      is_sorted_(std::ranges::is_sorted(columns_)) {
  if (!is_sorted_) std::ranges::sort(slots_, {}, [&](Index slot) { return columns_[slot]; });
  sorted_ = ColumnIndex(gather(columns_, slots_));
}

void ColumnSet::read(const MatrixView& x, Index row, double* out) const {
  if (is_sorted_ && is_dense(x)) return read_cells(x, row, columns_, out);
  if (is_dense(x)) {
    return with_dense(x, [&](const auto& dense) {
      for (const Index column : columns_)
        *out++ = dense.values[row * dense.row_stride + column * dense.column_stride];
    });
  }
  std::fill_n(out, size(), 0.0);
  for_each_of_sparse(x, row, [=](Index slot, double value) { out[slot] = value; });
}

bool NumberEmbedding::read_raw(const MatrixView& x, const ColumnSet& columns, Index row,
                               double* point) const {
  columns.read(x, row, point);
  const auto is_missing = [](double value) { return std::isnan(value); };
  const bool is_absent = !gaps.empty() && std::all_of(point, point + columns.size(), is_missing);
  bool has_sentinel = false;
  for (Index s = 0; s < ssize(sentinels); ++s) {
    if (!is_sentinel(point[sentinel_slots[s]], sentinels[s])) continue;
    point[sentinel_slots[s]] = NAN;
    has_sentinel = true;
  }
  Index end = ssize(means) - ssize(gaps);
  for (Index g = 0; g < ssize(gaps); ++g)
    point[end + g] = is_absent ? NAN : is_missing(point[gaps[g]]) ? 1 : 0;
  // The codes spread out into indicators from the last to the first, so none is overwritten early.
  for (Index k = ssize(categoricals) - 1; k >= 0; --k) {
    const auto& [codes, has_others] = categoricals[k];
    const double code = point[ssize(factors) + k];
    const Index first = end - ssize(codes);
    const bool is_level = code >= 0 && code <= INT32_MAX && code == std::floor(code);
    const Index position = is_level ? index_of(static_cast<Index>(code), codes) : -1;
    const bool is_common = position >= 0 && scales[first + position] > 0;
    std::fill(point + first, point + end, is_common || (is_level && has_others) ? 0 : NAN);
    if (is_common) point[first + position] = 1;
    end = first;
  }
  vectorized([point, n = ssize(factors), factors = factors.data()]() LINDEP_INLINE {
#pragma omp simd
    for (Index k = 0; k < n; ++k) {
      const double value = point[k] * std::abs(factors[k]);
      point[k] = factors[k] < 0 ? signed_root(value) : value;
    }
  });
  return has_sentinel;
}

void NumberEmbedding::read_point(const MatrixView& x, const ColumnSet& columns, Index row,
                                 double* point) const {
  read_raw(x, columns, row, point);
  for (Index k = 0; k < ssize(means); ++k)
    point[k] = std::clamp((point[k] - means[k]) * scales[k], lows[k], highs[k]);
}

Points NumberEmbedding::embed(const MatrixView& x, const ColumnSet& columns, Positions rows,
                              Arena& arena) const {
  const Points points = Points::dense(ssize(rows), ssize(means), arena);
  const Arena::Scope scope(arena);
  auto* raw = arena.take<double>(points.n_dims);
  const double full = std::reduce(shares.begin(), shares.end());
  for (Index i = 0; i < points.size; ++i) {
    const bool has_sentinel = read_raw(x, columns, rows[i], raw);
    points.present[i] =
        vectorized([=, this, out = points.values + i * points.n_dims]() LINDEP_INLINE {
          const double* share = shares.data();
          double seen = 0;
#pragma omp simd reduction(+ : seen)
          for (Index k = 0; k < ssize(factors); ++k) seen += std::isnan(raw[k]) ? 0 : share[k];
          for (Index k = ssize(factors), first = k; const Categorical& column : categoricals) {
            seen += std::isnan(raw[first]) ? 0 : share[k];
            first += ssize(column.codes);
            ++k;
          }
          const double stretch = seen > 0 && seen < full * (1 - 1e-12) ? std::sqrt(full / seen) : 1;
          const double* mean = means.data();
          const double* scale = scales.data();
          const double* low = lows.data();
          const double* high = highs.data();
#pragma omp simd
          for (Index k = 0; k < points.n_dims; ++k) {
            double value = (raw[k] - mean[k]) * scale[k];
            value = std::isnan(value) ? 0 : value;
            value = value < high[k] ? value : high[k];
            out[k] = static_cast<float>(stretch * (value > low[k] ? value : low[k]));
          }
          return seen > 0 || has_sentinel ? 1.0F : 0.0F;
        });
  }
  return points;
}

NumberEmbedding NumberEmbedding::of_numbers(Positions slots) const {
  NumberEmbedding some;
  using Self = NumberEmbedding;
  for (const auto field :
       {&Self::factors, &Self::shares, &Self::means, &Self::scales, &Self::lows, &Self::highs})
    some.*field = gather(this->*field, slots);
  return some;
}

Indices NumberEmbedding::slots_of_dims() const {
  Indices slots = up_to(ssize(factors));
  for (Index k = 0; k < ssize(categoricals); ++k)
    slots.insert(slots.end(), categoricals[k].codes.size(),
                 static_cast<std::int32_t>(ssize(factors) + k));
  slots.insert(slots.end(), gaps.begin(), gaps.end());
  return slots;
}

Points SparseEmbedding::embed(const MatrixView& x, const ColumnSet& columns, Positions rows,
                              Arena& arena) const {
  constexpr double kLargestAmount = 100;
  auto* scratch = arena.take<double>(n_columns);
  auto* cells = arena.take<double>(n_columns);
  // Unused room is not touched. Every single row must ask the arena for the same amount.
  Index n_values = 0;
  for (const Index row : rows)
    n_values += rows.size() > 1 ? std::min(n_stored(x, row, row + 1), n_columns) : n_columns;
  const Points points = Points::sparse(ssize(rows), n_columns, n_values, arena);
  for (Index i = 0; i < points.size; ++i) {
    const Index begin = points.starts[i];
    Index count = 0;
    Index n_missing = 0;
    double largest = 0;
    columns.for_each_nonzero(x, rows[i], scratch, [&](Index slot, double value) {
      if (std::isnan(value)) return void(++n_missing);
      largest = std::max(largest, std::abs(value));
      points.dims[begin + count] = static_cast<std::int32_t>(slot);
      cells[count++] = value;
    });
    points.starts[i + 1] = begin + count;
    points.present[i] = count > 0 || n_missing < (one_gap_is_absence ? 1 : n_columns) ? 1 : 0;
    double total = 0;
    for (Index e = 0; e < count && scales.empty(); ++e) total += std::abs(cells[e] /= largest);
    for (Index e = 0; e < count; ++e) {
      const double value = scales.empty() ? cells[e] / total
                                          : std::clamp(cells[e] * scales[points.dims[begin + e]],
                                                       -kLargestAmount, kLargestAmount);
      points.values[begin + e] = static_cast<float>(signed_root(value));
    }
  }
  return points;
}

Indices RankEmbedding::slots_of_dims() const {
  Indices slots(dims.size());
  std::ranges::transform(dims, slots.begin(), &Dim::slot);
  return slots;
}

Indices RankEmbedding::informative_gaps() const {
  Indices slots;
  for (const Dim& dim : dims) {
    if (dim.kind == Dim::Kind::gap) slots.push_back(dim.slot);
  }
  return slots;
}

Points RankEmbedding::embed(const MatrixView& x, const ColumnSet& columns, Positions rows,
                            Arena& arena) const {
  const Points points = Points::dense(ssize(rows), ssize(dims), arena);
  auto* cells = arena.take<double>(columns.size());
  float* out = points.values;
  for (Index i = 0; i < points.size; ++i) {
    columns.read(x, rows[i], cells);
    points.present[i] = 1;
    for (Index begin = 0; const Index end : view_ends) {
      if (std::all_of(cells + std::exchange(begin, end), cells + end,
                      [](double value) { return std::isnan(value); }))
        points.present[i] = 0;
    }
    for (const Dim& dim : dims) {
      const double value = cells[dim.slot];
      const bool is_missing = std::isnan(value);
      if (dim.kind == Dim::Kind::number)
        *out++ = static_cast<float>(is_missing ? 0 : interpolate(dim, value));
      if (dim.kind == Dim::Kind::code)
        *out++ = static_cast<float>(is_missing ? -1 : std::clamp(value, -1.0, 0x1p24));
      if (dim.kind == Dim::Kind::gap) *out++ = is_missing ? 1 : 0;
    }
  }
  return points;
}

}  // namespace lindep
