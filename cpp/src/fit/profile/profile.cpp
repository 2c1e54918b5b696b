#include "fit/profile/profile.hpp"

#include <array>

#include "base/matrix.hpp"
#include "base/memory.hpp"

#include "numeric/simd.hpp"
#include "numeric/sort.hpp"

namespace lindep {
namespace {

LINDEP_INLINE inline bool is_observed(double value) { return std::abs(value) < HUGE_VAL; }

// What a value adds to its row's key. It is rounded, so that the sum is exact in any order.
LINDEP_INLINE inline double key_term(double value, double mean, double scale) {
  const double distance = std::abs(value - mean) * scale;
  return ((distance <= 1 ? distance / (1 + distance) : 0.7) + 0x1.8p22) - 0x1.8p22;
}

std::pair<double, double> mean_and_scale(const ColumnProfile& column, Index n_rows) {
  const double mean = column.sum / static_cast<double>(n_rows - column.n_missing);
  if (!column.varies() || !std::isfinite(mean)) return {0, 0};
  return {mean, 1 / (column.high - column.low)};
}

// The block is still in the cache when the keys read it.
void profile_block(const MatrixView& x, Positions rows, Index begin, std::span<ColumnProfile> out,
                   Vector& keys) {
  const Index n = ssize(out);
  Vector cells(n), lows(n, HUGE_VAL), highs(n, -HUGE_VAL), sums(n), masses(n), filled(n),
      missing(n);
  vectorized([&]() LINDEP_INLINE {
    for (const Index row : rows) {
      read_row(x, row, begin, cells);
#pragma omp simd
      for (Index k = 0; k < n; ++k) {
        const double value = is_observed(cells[k]) ? cells[k] : NAN;
        lows[k] = value < lows[k] ? value : lows[k];
        highs[k] = value > highs[k] ? value : highs[k];
        sums[k] += std::isnan(value) ? 0 : value;
        masses[k] += std::isnan(value) ? 0 : std::abs(value);
        filled[k] += std::abs(value) > 0 ? 1.0 : 0.0;
        missing[k] += std::isnan(value) ? 1.0 : 0.0;
      }
    }
  });
  Vector means(n), scales(n);
  double of_zeros = 0;
  for (Index k = 0; k < n; ++k) {
    out[k] = {lows[k],
              highs[k],
              sums[k],
              masses[k],
              static_cast<std::int32_t>(filled[k]),
              static_cast<std::int32_t>(missing[k])};
    std::tie(means[k], scales[k]) = mean_and_scale(out[k], ssize(rows));
    of_zeros += key_term(0, means[k], scales[k]);
  }
  vectorized([&]() LINDEP_INLINE {
    for (const Index row : rows) {
      read_row(x, row, begin, cells);
      double key = 0;
#pragma omp simd reduction(+ : key)
      for (Index k = 0; k < n; ++k) key += key_term(cells[k], means[k], scales[k]);
      keys[row] += key - of_zeros;
    }
  });
}

// Both return each row's key, less that of a row of zeros.
Vector profile_dense(const MatrixView& x, Positions rows, std::span<ColumnProfile> out,
                     Team& team) {
  std::vector keys(team.size(), Vector(x.rows));
  team.run_blocks(x.columns, 256, static_cast<double>(4 * ssize(rows) * x.columns),
                  [&](Index begin, Index end, int worker) {
                    profile_block(x, rows, begin, out.subspan(begin, end - begin), keys[worker]);
                  });
  for (const Vector& own : std::span(keys).subspan(1))
    std::ranges::transform(keys[0], own, keys[0].begin(), std::plus());
  return std::move(keys[0]);
}

Vector profile_sparse(const MatrixView& x, Positions rows, std::span<ColumnProfile> out) {
  std::vector<char> is_sample(x.rows);
  for (const Index row : rows) is_sample[row] = 1;
  for_each_nonzero(x, [&](Index row, Index k, double value) {
    ColumnProfile& column = out[k];
    if (is_sample[row] == 0) return;
    if (!is_observed(value)) return void(++column.n_missing);
    column = {std::min(column.low, value),   std::max(column.high, value), column.sum + value,
              column.mass + std::abs(value), column.n_filled + 1,          column.n_missing};
  });
  std::vector<std::array<double, 3>> terms(x.columns);
  for (Index k = 0; ColumnProfile& column : out) {
    if (column.n_filled + column.n_missing < ssize(rows))
      std::tie(column.low, column.high) =
          std::pair(std::min(column.low, 0.0), std::max(column.high, 0.0));
    const auto [mean, scale] = mean_and_scale(column, ssize(rows));
    terms[k++] = {mean, scale, key_term(0, mean, scale)};
  }
  Vector keys(x.rows);
  for_each_nonzero(x, [&](Index row, Index k, double value) {
    const auto [mean, scale, of_zero] = terms[k];
    keys[row] += key_term(value, mean, scale) - of_zero;
  });
  return keys;
}

// Equal rows of different classes are ordered by their classes' sums of keys.
Indices turns_of(const Vector& keys, const Samples& samples) {
  Vector class_keys(samples.n_classes);
  std::vector<Keyed> order(samples.size());
  for (std::int32_t j = 0; j < samples.size(); ++j) {
    order[j] = {keys[samples.rows[j]], j};
    class_keys[samples.labels[j]] += order[j].key;
  }
  BucketSorter().sort(order);
  for (auto first = order.begin(), last = first; first != order.end(); first = last) {
    last = std::find_if(first, order.end(), [&](Keyed own) { return own.key != first->key; });
    if (last - first == 1) continue;
    std::ranges::stable_sort(first, last, {}, [&](Keyed own) {
      return std::pair(class_keys[samples.labels[own.index]], samples.weights[own.index]);
    });
  }
  Indices turns(samples.size());
  std::uint64_t state = 0;
  for (std::uint32_t n_left = samples.size(); n_left > 0;
       --n_left) {  // Fisher and Yates's shuffle.
    state = state * 6364136223846793005U + 1442695040888963407U;
    Keyed& picked = order[((state >> 32U) * n_left) >> 32U];
    turns[picked.index] = static_cast<std::int32_t>(n_left - 1);
    picked = order[n_left - 1];
  }
  return turns;
}

}  // namespace

Profile::Profile(const MatrixView& x, Samples& samples, Team& team) : n_rows(samples.size()) {
  require_memory(64 * static_cast<double>(x.columns), "Describing the features", "Use fewer.");
  columns.resize(x.columns);
  samples.turns = turns_of(is_dense(x) ? profile_dense(x, samples.rows, columns, team)
                                       : profile_sparse(x, samples.rows, columns),
                           samples);
}

Indices Profile::varying(Indices some) const {
  std::erase_if(some, [&](Index k) { return !columns[k].varies(); });
  return some;
}

}  // namespace lindep
