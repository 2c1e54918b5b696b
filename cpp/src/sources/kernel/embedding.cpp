#include "sources/kernel/embedding.hpp"

#include <algorithm>
#include <utility>

#include "numeric/simd.hpp"

namespace lindep {
namespace {

// A view with this many varying columns, this empty, is a bag of words.
constexpr Index kWordsWidth = 20;
constexpr double kWordsDensity = 0.2;

constexpr double kMaxDeviations = 10;

struct ColumnSummary {
  double low = HUGE_VAL, high = -HUGE_VAL;
  Index n_filled = 0;  // Neither zero nor missing.
  Index n_missing = 0;
  double mass = 0;  // The sum of the values' sizes.

  [[nodiscard]] double size() const { return std::max(-low, high); }
  [[nodiscard]] bool varies() const { return high - low > 1e-13 * size() && size() > 1e-300; }
};

std::vector<ColumnSummary> summarise_columns(const RowReader& x, Positions rows,
                                             const ColumnSet& set, Team& team) {
  std::vector<ColumnSummary> summaries(set.size());
  Indices slots;
  Vector values;
  for (const Index row : rows) {
    slots.clear();
    values.clear();
    x.append_nonzeros(row, set, slots, values);
    for (Index e = 0; e < ssize(slots); ++e) {
      ColumnSummary& summary = summaries[slots[e]];
      summary.low = std::min(summary.low, values[e]);
      summary.high = std::max(summary.high, values[e]);
      summary.mass += std::isnan(values[e]) ? 0 : std::abs(values[e]);
      ++(std::isnan(values[e]) ? summary.n_missing : summary.n_filled);
    }
    team.poll();
  }
  for (ColumnSummary& summary : summaries) {
    if (summary.n_filled + summary.n_missing == ssize(rows)) continue;
    summary.low = std::min(summary.low, 0.0);
    summary.high = std::max(summary.high, 0.0);
  }
  return summaries;
}

// Indicator columns make a table mostly zeros too. A measurement among them shows in a column that
// is nearly always filled, and outweighs the rest as no word does.
bool is_table_with_indicators(const std::vector<ColumnSummary>& summaries, Index n_rows) {
  constexpr Index kWidest = 2000;  // A wider view stays sparse in any case.
  double total = 0;
  double of_full_columns = 0;
  for (const ColumnSummary& summary : summaries) {
    if (!summary.varies()) continue;
    total += summary.mass;
    if (10 * summary.n_filled > 9 * (n_rows - summary.n_missing)) of_full_columns += summary.mass;
  }
  return ssize(summaries) <= kWidest && 2 * of_full_columns > total;
}

LINDEP_INLINE inline double signed_root(double value) {
  return std::copysign(std::sqrt(std::abs(value)), value);
}
LINDEP_INLINE inline double to_single(double value) { return static_cast<float>(value); }

// Writes a row's coordinates before they are standardised; NaN where a cell is missing.
void read_raw(const Embedding& embedding, const RowReader& x, Index row, double* point) {
  x.read(row, embedding.columns, point);
  // The codes spread out into indicators from the last to the first, so none is overwritten early.
  Index end = embedding.n_dims();
  for (Index k = ssize(embedding.n_levels) - 1; k >= 0; --k) {
    const double code = point[embedding.n_numbers() + k];
    const Index first = end - embedding.n_levels[k];
    const bool is_level = code >= 0 && code < embedding.n_levels[k] && code == std::floor(code);
    const bool is_seen = is_level && embedding.scales[first + static_cast<Index>(code)] > 0;
    std::fill(point + first, point + end, is_seen ? 0 : NAN);
    if (is_seen) point[first + static_cast<Index>(code)] = 1;
    end = first;
  }
  vectorized([point, n = embedding.n_numbers(), factors = embedding.factors.data()]()
                 LINDEP_INLINE {
#pragma omp simd
                   for (Index k = 0; k < n; ++k) {
                     const double value = point[k] * std::abs(factors[k]);
                     point[k] = factors[k] < 0 ? signed_root(value) : value;
                   }
                 });
}

// Returns whether the row has any cell.
bool standardise(const Embedding& embedding, double* point) {
  Index n_missing = 0;
  for (Index k = 0; k < embedding.n_numbers(); ++k)
    n_missing += static_cast<Index>(std::isnan(point[k]));
  for (Index first = embedding.n_numbers(); const Index n_levels : embedding.n_levels) {
    n_missing += static_cast<Index>(std::isnan(point[first]));
    first += n_levels;
  }
  const Index n_columns = embedding.columns.size();
  const double stretch = std::sqrt(static_cast<double>(n_columns) /
                                   static_cast<double>(std::max<Index>(n_columns - n_missing, 1)));
  vectorized([=, n = embedding.n_dims(), means = embedding.means.data(),
              scales = embedding.scales.data()]() LINDEP_INLINE {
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

Points room_for(const Embedding& embedding, Index n_rows) {
  Points points{embedding.n_dims(), false, {0}, {}, Vector(n_rows * embedding.n_dims()),
                Vector(n_rows)};
  for (Index i = 1; i <= n_rows; ++i) points.starts.push_back(i * points.n_dims);
  return points;
}

struct MomentsByDim {
  Vector means, variances;
};

// Of each dimension's cells that are not missing, nor over five deviations from the mean of
// `outer`.
MomentsByDim moments_within(const Points& raw, const MomentsByDim& outer, Team& team) {
  const auto mean_power = [&](const Vector& centres, int power) {
    Vector sums(raw.n_dims);
    Vector counts(raw.n_dims);
    for (Index i = 0; i < raw.size(); ++i) {
      vectorized([power, n = raw.n_dims, point = &raw.values[raw.starts[i]],
                  centre = centres.data(), mean = outer.means.data(),
                  variance = outer.variances.data(), sum = sums.data(), count = counts.data()]()
                     LINDEP_INLINE {
#pragma omp simd
                       for (Index k = 0; k < n; ++k) {
                         const bool is_within = square(point[k] - mean[k]) <= 25 * variance[k];
                         const double rest = is_within ? point[k] - centre[k] : 0;
                         sum[k] += power == 1 ? rest : rest * rest;
                         count[k] += is_within ? 1.0 : 0.0;
                       }
                     });
      team.poll();
    }
    for (Index k = 0; k < raw.n_dims; ++k) sums[k] /= std::max(counts[k], 1.0);
    return sums;
  };
  const Vector means = mean_power(Vector(raw.n_dims), 1);
  return {means, mean_power(means, 2)};
}

// A few wild cells would squeeze all the others into one point. They are left out wherever that
// shrinks the deviation tenfold, and the others still vary. Each round removes one scale of them.
MomentsByDim moments_of_bulk(const Points& raw, Team& team) {
  MomentsByDim bulk = moments_within(raw, {Vector(raw.n_dims), Vector(raw.n_dims, 1)}, team);
  bool has_shrunk = true;
  for (int round = 0; round < 4 && std::exchange(has_shrunk, false); ++round) {
    const MomentsByDim inner = moments_within(raw, bulk, team);
    for (Index k = 0; k < raw.n_dims; ++k) {
      const double variance = inner.variances[k];
      if (100 * variance >= bulk.variances[k] || variance <= square(1e-10 * inner.means[k]))
        continue;
      bulk.means[k] = inner.means[k];
      bulk.variances[k] = variance;
      has_shrunk = true;
    }
  }
  return bulk;
}

}  // namespace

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
  Points points = room_for(*this, ssize(rows));
  for (Index i = 0; i < ssize(rows); ++i) {
    read_raw(*this, x, rows[i], &points.values[points.starts[i]]);
    points.present[i] = standardise(*this, &points.values[points.starts[i]]) ? 1 : 0;
  }
  return points;
}

EmbeddingPlan plan_embedding(const RowReader& x, Positions rows, const Indices& columns,
                             const std::vector<bool>& is_categorical, Team& team) {
  const std::vector<ColumnSummary> summaries = summarise_columns(x, rows, ColumnSet(columns), team);
  Embedding embedding;
  Indices kept;
  double n_filled = 0;
  double n_observed = 0;
  for (const bool categorical : {false, true}) {
    for (Index slot = 0; slot < ssize(columns); ++slot) {
      const ColumnSummary& summary = summaries[slot];
      if (!summary.varies() || is_categorical[columns[slot]] != categorical) continue;
      kept.push_back(columns[slot]);
      n_filled += static_cast<double>(summary.n_filled);
      n_observed += static_cast<double>(ssize(rows) - summary.n_missing);
      if (categorical) {
        require(summary.low >= 0 && summary.high < Embedding::kMaxLevels, "categorical column ",
                columns[slot], " must hold codes from 0 to ", Embedding::kMaxLevels - 1);
        embedding.n_levels.push_back(static_cast<std::int32_t>(summary.high) + 1);
      } else {  // Within [-1, 1], no square overflows.
        embedding.factors.push_back((summary.low >= 0 ? -1 : 1) / summary.size());
      }
    }
  }
  if (kept.empty()) {  // Every row will be at the origin.
    kept = {columns.front()};
    embedding.factors = {0};
  }
  embedding.is_words = embedding.n_levels.empty() && ssize(kept) >= kWordsWidth &&
                       n_filled < kWordsDensity * n_observed &&
                       !is_table_with_indicators(summaries, ssize(rows));
  embedding.columns = ColumnSet(std::move(kept));
  if (embedding.is_words) embedding.factors.clear();
  const Index n_dims = std::accumulate(embedding.n_levels.begin(), embedding.n_levels.end(),
                                       ssize(embedding.factors));
  const double n_values = embedding.is_words ? n_filled : static_cast<double>(ssize(rows) * n_dims);
  const double n_whole = n_observed / static_cast<double>(embedding.columns.size());
  return {std::move(embedding), n_values,
          n_whole > 0 ? static_cast<double>(rows.size()) - n_whole : 0};
}

Points fit_embedding(Embedding& embedding, const RowReader& x, Positions rows, Team& team) {
  if (embedding.is_words) {
    Points points = embedding.embed(x, {});
    for (const Index row : rows) {
      append_words(embedding, x, row, points);
      team.poll();
    }
    return points;
  }
  embedding.means.resize(
      std::accumulate(embedding.n_levels.begin(), embedding.n_levels.end(), embedding.n_numbers()));
  embedding.scales.assign(embedding.n_dims(), 1);
  Points points = room_for(embedding, ssize(rows));
  const auto each_point = [&](Callback<Index, double*> visit) {
    team.run_blocks(points.size(), 16, static_cast<double>(4 * points.values.size()),
                    [&](Index begin, Index end, int) {
                      for (Index i = begin; i < end; ++i)
                        visit(i, &points.values[points.starts[i]]);
                    });
  };
  each_point([&](Index i, double* point) { read_raw(embedding, x, rows[i], point); });
  auto [means, variances] = moments_of_bulk(points, team);
  embedding.means = std::move(means);
  // A column's indicators share one scale, which gives them a total variance of 1.
  for (auto first = variances.begin() + embedding.n_numbers();
       const Index n_levels : embedding.n_levels) {
    const double total = std::reduce(first, first + n_levels);
    std::replace_if(first, first + n_levels, [](double variance) { return variance > 0; }, total);
    first += n_levels;
  }
  for (Index k = 0; k < points.n_dims; ++k)
    embedding.scales[k] = variances[k] > 0 ? 1 / std::sqrt(variances[k]) : 0;
  each_point(
      [&](Index i, double* point) { points.present[i] = standardise(embedding, point) ? 1 : 0; });
  return points;
}

}  // namespace lindep
