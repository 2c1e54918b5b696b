#include "model/kernels/embedding.hpp"

#include <algorithm>
#include <utility>

#include "numeric/simd.hpp"

namespace lindep {
namespace {

constexpr double kMaxDeviations = 10;

LINDEP_INLINE inline double signed_root(double value) {
  return std::copysign(std::sqrt(std::abs(value)), value);
}
LINDEP_INLINE inline double to_single(double value) { return static_cast<float>(value); }

void append_words(const Embedding& embedding, const RowReader& x, Index row, Points& points) {
  const Index begin = points.starts.back();
  x.append_nonzeros(row, embedding.columns, points.dims, points.values);
  points.present.push_back(1);
  const Index n_cells = ssize(points.values) - begin;
  Index end = begin;
  double largest = 0;
  for (Index e = begin; e < begin + n_cells; ++e) {
    if (std::isnan(points.values[e])) continue;
    largest = std::max(largest, std::abs(points.values[e]));
    points.dims[end] = points.dims[e];
    points.values[end++] = points.values[e];
  }
  if (end == begin && n_cells == embedding.n_dims()) points.present.back() = 0;
  points.dims.resize(end);
  points.values.resize(end);
  points.starts.push_back(end);
  const std::span own = std::span(points.values).subspan(begin);
  double total = 0;
  for (double& value : own) total += std::abs(value /= largest);
  for (double& value : own) value = to_single(signed_root(value / total));
}

}  // namespace

void Embedding::read_raw(const RowReader& x, Index row, double* point) const {
  x.read(row, columns, point);
  // The codes spread out into indicators from the last to the first, so none is overwritten early.
  Index end = n_dims();
  for (Index k = ssize(n_levels) - 1; k >= 0; --k) {
    const double code = point[n_numbers() + k];
    const Index first = end - n_levels[k];
    const bool is_level = code >= 0 && code < n_levels[k] && code == std::floor(code);
    const bool is_seen = is_level && scales[first + static_cast<Index>(code)] > 0;
    std::fill(point + first, point + end, is_seen ? 0 : NAN);
    if (is_seen) point[first + static_cast<Index>(code)] = 1;
    end = first;
  }
  vectorized([point, n = n_numbers(), factors = factors.data()]() LINDEP_INLINE {
#pragma omp simd
    for (Index k = 0; k < n; ++k) {
      const double value = point[k] * std::abs(factors[k]);
      point[k] = factors[k] < 0 ? signed_root(value) : value;
    }
  });
}

bool Embedding::standardise(double* point) const {
  Index n_missing = 0;
  for (Index k = 0; k < n_numbers(); ++k) n_missing += static_cast<Index>(std::isnan(point[k]));
  for (Index first = n_numbers(); const Index width : n_levels) {
    n_missing += static_cast<Index>(std::isnan(point[first]));
    first += width;
  }
  const Index n_columns = columns.size();
  const double stretch = std::sqrt(static_cast<double>(n_columns) /
                                   static_cast<double>(std::max<Index>(n_columns - n_missing, 1)));
  vectorized([=, n = n_dims(), means = means.data(), scales = scales.data()]() LINDEP_INLINE {
#pragma omp simd
    for (Index k = 0; k < n; ++k) {
      double value = (point[k] - means[k]) * scales[k];
      value = std::isnan(value) ? 0 : value;
      value = value < kMaxDeviations ? value : kMaxDeviations;
      point[k] = to_single(stretch * (value > -kMaxDeviations ? value : -kMaxDeviations));
    }
  });
  return n_missing < n_columns;
}

Indices Embedding::column_of_dims() const {
  Indices owners(columns.columns().begin(), columns.columns().begin() + n_numbers());
  for (Index k = 0; k < ssize(n_levels); ++k)
    owners.insert(owners.end(), n_levels[k], columns.columns()[n_numbers() + k]);
  return owners;
}

Points Embedding::embed(const RowReader& x, Positions rows) const {
  if (is_words) {
    Points points{n_dims(), true, {0}, {}, {}, {}};
    for (const Index row : rows) append_words(*this, x, row, points);
    return points;
  }
  Points points = Points::dense(ssize(rows), n_dims());
  for (Index i = 0; i < ssize(rows); ++i) {
    read_raw(x, rows[i], &points.values[points.starts[i]]);
    points.present[i] = standardise(&points.values[points.starts[i]]) ? 1 : 0;
  }
  return points;
}

}  // namespace lindep
