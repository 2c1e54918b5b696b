#include "fit/kernels/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "fit/defaults.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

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
  embedding.is_words = embedding.n_levels.empty() && ssize(kept) >= defaults::kWordsWidth &&
                       n_filled < defaults::kWordsDensity * n_observed &&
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
  if (embedding.is_words) return embedding.embed(x, rows);
  embedding.means.resize(
      std::accumulate(embedding.n_levels.begin(), embedding.n_levels.end(), embedding.n_numbers()));
  embedding.scales.assign(embedding.n_dims(), 1);
  Points points = Points::dense(ssize(rows), embedding.n_dims());
  const auto each_point = [&](Callback<Index, double*> visit) {
    team.run_blocks(points.size(), 16, static_cast<double>(4 * points.values.size()),
                    [&](Index begin, Index end, int) {
                      for (Index i = begin; i < end; ++i)
                        visit(i, &points.values[points.starts[i]]);
                    });
  };
  each_point([&](Index i, double* point) { embedding.read_raw(x, rows[i], point); });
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
      [&](Index i, double* point) { points.present[i] = embedding.standardise(point) ? 1 : 0; });
  return points;
}

}  // namespace lindep
