#include "fit/kernels/scaling.hpp"

#include "fit/defaults.hpp"
#include "fit/kernels/ranks.hpp"
#include "numeric/tiles.hpp"

namespace lindep {
namespace {

// The least and the greatest of n > 0 sorted values that are not wild.
std::pair<double, double> bulk_of(Index n, const auto& sorted, Vector& distinct) {
  distinct.resize(n);
  Index m = 0;
  distinct[0] = sorted(0);
  for (Index i = 1; i < n; ++i)
    distinct[m += static_cast<Index>(sorted(i) != sorted(i - 1))] = sorted(i);
  distinct.resize(++m);
  // The half that is nearest to the median starts where the next value would be no nearer.
  const double median = std::midpoint(distinct[(m - 1) / 2], distinct[m / 2]);
  const Index half = m / 2 + 1;
  Index first = 0;
  for (Index last = m - half; first < last;) {
    const Index i = (first + last) / 2;
    median - distinct[i] > distinct[i + half] - median ? first = i + 1 : last = i;
  }
  const double deviation = std::max(median - distinct[first], distinct[first + half - 1] - median);
  if (deviation <= 1e-10 * std::abs(median)) return {distinct.front(), distinct.back()};
  const auto within = [&](double fence) {
    return std::span(std::ranges::lower_bound(distinct, median - fence),
                     std::ranges::upper_bound(distinct, median + fence));
  };
  const double fence = defaults::kWildDeviations * deviation;
  std::span bulk = within(fence);
  if (ssize(bulk) < m) {
    // A few values that differ squeeze the others less, and may be a rare class's. They get more
    // room.
    double n_cells = 0;
    for (Index i = 0; i < n; ++i)
      n_cells += sorted(i) < bulk.front() || sorted(i) > bulk.back() ? 1 : 0;
    bulk = within(fence *
                  std::max(std::sqrt(static_cast<double>(n * (m - ssize(bulk)))) / n_cells, 1.0));
  }
  return {bulk.front(), bulk.back()};
}

// By dimension, the mean of a function of the cells that are not missing.
Vector mean_of(const PointsOf<double>& raw, const auto& function) {
  Vector sums(raw.n_dims), counts(raw.n_dims);
  vectorized([&, n = raw.n_dims, sum = sums.data(), count = counts.data()]() LINDEP_INLINE {
    for (const double* point = raw.values; point < raw.values + raw.size * n; point += n) {
#pragma omp simd
      for (Index k = 0; k < n; ++k) {
        const double term = function(k, point[k]);
        sum[k] += std::isnan(point[k]) ? 0 : term;
        count[k] += std::isnan(point[k]) ? 0.0 : 1.0;
      }
    }
  });
  for (Index k = 0; k < raw.n_dims; ++k) sums[k] /= std::max(counts[k], 1.0);
  return sums;
}

// How far beyond its bulk each dimension reaches, as a share of the bulk's range. Values beyond it
// get more room where they tell of the class. Those that are hardly repeated cannot.
Vector margins(const PointsOf<double>& raw, const Vector& lows, const Vector& highs,
               const Samples& samples, const RelatedRows& related, Team& team) {
  const auto is_beyond =
      [low = lows.data(), high = highs.data()](Index k, double value)
          LINDEP_INLINE { return value < low[k] || value > high[k] ? 1.0 : 0.0; };
  const Vector shares = mean_of(raw, is_beyond);
  Indices wild = up_to(raw.n_dims);
  std::erase_if(wild, [&](Index k) {
    return shares[k] * static_cast<double>(raw.size) < defaults::kGainByChance;
  });
  Vector all(raw.n_dims, defaults::kBeyondBulk);
  if (wild.empty() || !rule("room for informative extremes")) return all;
  std::vector<float> indicators;
  for (Index i = 0; i < raw.size; ++i) {
    for (const Index k : wild)
      indicators.push_back(static_cast<float>(is_beyond(k, raw.values[raw.start(i) + k])));
  }
  for (const Index c : informative_indicators(indicators, samples, related, team)) all[wild[c]] = 1;
  return all;
}

void fit_scales(const MatrixView& x, const Part& part, const ColumnSet& columns,
                NumberEmbedding& embedding, Team& team) {
  const Indices slots = embedding.slots_of_dims();
  const Index n_dims = ssize(slots);
  embedding.means.resize(n_dims);
  embedding.scales.assign(n_dims, 1);
  Arena& arena = team.arena(0);
  const Arena::Scope scope(arena);
  const Samples samples =
      part.data.samples.thinned(std::max<Index>(defaults::kSampledCells / n_dims, 128));
  const Indices& rows = samples.rows;
  const auto raw = PointsOf<double>::dense(ssize(rows), n_dims, arena);
  for (Index i = 0; i < raw.size; ++i)
    embedding.read_raw(x, columns, rows[i], raw.values + raw.start(i));

  Vector lows(n_dims), highs(n_dims, 1);
  const Indices every_row = up_to(raw.size);
  team.run_blocks(
      ssize(embedding.factors), tiled_columns(raw.size),
      static_cast<double>(10 * raw.size * n_dims), [&](Index begin, Index end, int worker) {
        Vector scratch;
        for_each_tile(Dense<double>{raw.values, n_dims, 1}, every_row, begin, end,
                      team.arena(worker), [&](const auto& tile, Index first, Index width) {
                        for (Index k = 0; k < width; ++k) {
                          if (tile.n_observed[k] > 0)
                            std::tie(lows[first + k], highs[first + k]) =
                                bulk_of(tile.n_observed[k], tile.in_order(k), scratch);
                        }
                      });
      });
  // A code below zero does not keep the others from their roots.
  for (Index k = 0; k < ssize(embedding.factors); ++k) {
    if (!(embedding.factors[k] > 0 && lows[k] >= 0 && rule("square roots"))) continue;
    embedding.factors[k] *= -1;
    std::tie(lows[k], highs[k]) = std::pair(std::sqrt(lows[k]), std::sqrt(highs[k]));
    for (double* value = raw.values + k; value < raw.values + raw.size * n_dims; value += n_dims)
      *value = std::copysign(std::sqrt(std::abs(*value)), *value);
  }
  for (Index k = 0; const double share : margins(raw, lows, highs, samples, part.related, team)) {
    const double margin = share * (highs[k] - lows[k]);
    lows[k] -= margin;
    highs[k++] += margin;
  }
  const auto bounded = [low = lows.data(), high = highs.data()](Index k, double value)
                           LINDEP_INLINE { return std::min(std::max(value, +low[k]), +high[k]); };
  const Vector& means = embedding.means = mean_of(raw, bounded);
  Vector variances = mean_of(raw, [=, mean = means.data()](Index k, double value) LINDEP_INLINE {
    return square(bounded(k, value) - mean[k]);
  });
  // A column's indicators share one scale, which gives them a total variance of 1. Levels that
  // few rows have in all keep their small variance.
  for (auto first = variances.begin() + ssize(embedding.factors);
       const auto& column : embedding.categoricals) {
    const auto last = first + ssize(column.codes);
    std::fill(first, last, std::max(std::reduce(first, last), column.has_others ? 0.5 : 1e-9));
    first = last;
  }
  for (Index k = 0; k < n_dims; ++k) {
    const bool is_gap = k >= n_dims - ssize(embedding.gaps);
    const double weight = is_gap ? 1 : std::sqrt(embedding.shares[slots[k]]);
    const double scale = embedding.scales[k] =
        variances[k] > 1e-300 ? weight / std::sqrt(variances[k]) : 0;
    const double most = defaults::kMostDeviations * weight;
    embedding.lows.push_back(std::clamp((lows[k] - means[k]) * scale, -most, 0.0));
    embedding.highs.push_back(std::clamp((highs[k] - means[k]) * scale, 0.0, most));
  }
}

EmbeddedView fit_numbers(const MatrixView& x, const Part& part, const MemberPlan& plan,
                         const Reading& reading, Team& team) {
  const Profile& profile = part.profile;
  const auto embedding = std::make_shared<NumberEmbedding>();
  Indices columns, categoricals;
  for (const std::int32_t k : reading.columns) {
    const ColumnProfile& own = profile.columns[k];
    const auto levels = plan.levels.find(k);
    if (levels == plan.levels.end() || !own.varies()) {  // Within [-1, 1], no square overflows.
      columns.push_back(k);
      embedding->factors.push_back(
          own.varies() ? (own.low >= 0 && rule("square roots") ? -1 : 1) / own.size() : 0);
    } else if (!levels->second.codes.empty()) {
      categoricals.push_back(k);
      embedding->categoricals.push_back(levels->second);
    }
  }
  // A column such as a tick box tells only by its gaps. It is a number that is always zero.
  Indices others = reading.gaps;
  std::erase_if(others, [&](Index k) {
    return std::ranges::count(columns, k) + std::ranges::count(categoricals, k) > 0;
  });
  if (columns.empty() && categoricals.empty() && others.empty()) others = {reading.columns.front()};
  for (const Indices* more : {&others, &categoricals})
    columns.insert(columns.end(), more->begin(), more->end());
  embedding->factors.resize(columns.size() - categoricals.size());

  // A column that few rows have must not decide the distances of the rows that have it.
  double most = 1;
  for (const Index k : columns) most = std::max(most, profile.n_observed(k));
  for (std::int32_t slot = 0; const Index k : columns) {
    const double share = profile.n_observed(k) / most / defaults::kUsuallyObserved;
    embedding->shares.push_back(
        share < 1 && rule("seldom observed columns") ? square(std::max(share, 1e-4)) : 1);
    if (index_of(k, reading.gaps) >= 0) embedding->gaps.push_back(slot);
    ++slot;
  }
  const ColumnSet set(columns);
  fit_scales(x, part, set, *embedding, team);
  return {{reading.view, set, embedding},
          static_cast<double>(profile.n_rows * ssize(embedding->means))};
}

EmbeddedView fit_sparse(const Profile& profile, const Reading& reading) {
  const auto embedding = std::make_shared<SparseEmbedding>();
  embedding->n_columns = ssize(reading.columns);
  EmbeddedView view{{reading.view, ColumnSet(reading.columns), embedding}};
  for (const Index k : reading.columns) {
    const ColumnProfile& own = profile.columns[k];
    view.n_values += 2.0 * own.n_filled;
    if (reading.form == Embedding::Form::amounts)
      embedding->scales.push_back(own.n_filled / own.mass);
  }
  return view;
}

}  // namespace

EmbeddedView fit_embedding(const MatrixView& x, const Part& part, const MemberPlan& plan,
                           const Reading& reading, Team& team) {
  if (reading.form == Embedding::Form::ranks) {
    Pool::View view = fit_ranks(x, part.data, reading);
    const auto n_values =
        static_cast<double>(part.profile.n_rows * ssize(view.embedding->slots_of_dims()));
    return {std::move(view), n_values, 0, reading.is_extra};
  }
  EmbeddedView view = reading.form == Embedding::Form::numbers
                          ? fit_numbers(x, part, plan, reading, team)
                          : fit_sparse(part.profile, reading);
  for (const Index k : view.view.columns.columns())
    view.n_missing +=
        part.profile.columns[k].n_missing / static_cast<double>(view.view.columns.size());
  view.is_extra = reading.is_extra;
  return view;
}

}  // namespace lindep
