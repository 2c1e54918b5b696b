#include "fit/related_rows.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "fit/defaults.hpp"

namespace lindep {
namespace {

std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ (bits >> 31U)) * 0x9E3779B97F4A7C15;
  return (bits ^ (bits >> 29U)) * 0xD6E8FEB86659FD93;
}

std::uint64_t hash_cell(Index dim, double value) {
  return scrambled(std::bit_cast<std::uint64_t>(value + 0.0) + 0x632BE59BD9B4E019U * dim);
}

// For each sample, the first with the same key. Rows are compared by a 64-bit hash alone: a false
// match would only leave one more row out.
Indices first_with_key(const std::vector<std::uint64_t>& keys) {
  std::unordered_map<std::uint64_t, std::int32_t> first(2 * keys.size());
  Indices firsts;
  for (std::int32_t j = 0; j < ssize(keys); ++j)
    firsts.push_back(first.try_emplace(keys[j], j).first->second);
  return firsts;
}

// Calls `visit(column, value)` on a row's non-zeros; of a wide, dense one, in some even columns.
template <class Visit>
void for_each_cell(const MatrixView& x, Index row, const Visit& visit) {
  constexpr Index kMostColumns = 4096;
  MatrixView some = x;
  const auto thin = [&]<class Storage>(Storage& storage) {
    if constexpr (kIsDense<Storage>) {
      storage.column_stride *= ceil_div(x.columns, kMostColumns);
      some.columns /= ceil_div(x.columns, kMostColumns);
    }
  };
  std::visit(thin, some.storage);
  for_each_nonzero(some, row, row + 1, [&](Index, Index k, double value) {
    visit(k, std::isnan(value) ? HUGE_VAL : value);
  });
}

Indices first_copies(const MatrixView& x, Positions rows, Index least_cells) {
  std::vector<std::uint64_t> keys(rows.size());
  for (Index j = 0; j < ssize(rows); ++j) {
    Index n_cells = 0;
    for_each_cell(x, rows[j], [&](Index k, double value) {
      keys[j] += hash_cell(k, value);
      n_cells += static_cast<Index>(std::isfinite(value));
    });
    if (n_cells < least_cells) keys[j] = scrambled(j + 1);
  }
  return first_with_key(keys);
}

// Whether a row would have a copy among the distinct ones, once in a hundred times or more, if the
// columns were independent. The chance of a match in each is estimated from a few rows.
bool copies_arise_by_chance(const MatrixView& x, const Indices& distinct_rows) {
  constexpr double kRare = 0.01;
  const Index n = std::min<Index>(ssize(distinct_rows), 256);
  const auto n_pairs = [](Index count) { return static_cast<double>(count * (count - 1)) / 2; };
  std::map<Index, Vector> by_column;
  for (Index i = 0; i < n; ++i)
    for_each_cell(x, distinct_rows[i * ssize(distinct_rows) / n],
                  [&](Index k, double value) { by_column[k].push_back(value); });
  auto expected = static_cast<double>(distinct_rows.size());
  for (auto& [column, values] : by_column) {
    std::ranges::sort(values);
    double matches = n_pairs(n - ssize(values));
    for (Index i = 1, run = 0; i < ssize(values); ++i) {
      run = values[i] == values[i - 1] ? run + 1 : 0;
      matches += static_cast<double>(run);
    }
    expected *= (matches + 1) / (n_pairs(n) + 1);
  }
  return expected >= kRare;
}

// Makes `roots[j]` the first sample that `roots` or `links` connect to j.
void connect(Indices& roots, const Indices& links) {
  const auto find = [&](std::int32_t j) {
    while (roots[j] != j) j = roots[j] = roots[roots[j]];
    return j;
  };
  for (std::int32_t j = 0; j < ssize(roots); ++j) {
    const auto [low, high] = std::minmax({find(j), find(links[j])});
    roots[high] = low;
  }
  for (std::int32_t j = 0; j < ssize(roots); ++j) roots[j] = find(j);
}

}  // namespace

Indices first_related(const MatrixView& x, Positions groups, const Samples& samples,
                      Index least_cells) {
  const Index n = samples.size();
  Indices roots = first_copies(x, samples.rows, least_cells);
  Indices distinct;
  for (std::int32_t j = 0; j < n; ++j) {
    if (roots[j] == j) distinct.push_back(samples.rows[j]);
  }
  const bool are_few = ssize(distinct) < 3 * samples.n_classes;
  if (ssize(distinct) < n && (are_few || copies_arise_by_chance(x, distinct))) roots = up_to(n);
  if (!groups.empty()) {
    std::vector<std::uint64_t> keys;
    for (const Index row : samples.rows) keys.push_back(groups[row]);
    const Indices by_group = first_with_key(keys);
    connect(roots, by_group);
    // A few copies can chain many groups together. The groups alone are then of more use.
    const auto largest = [n](const Indices& firsts) {
      Indices sizes(n);
      for (const Index first : firsts) ++sizes[first];
      return std::ranges::max(sizes);
    };
    if (largest(roots) > std::max<Index>(largest(by_group), n / 2)) roots = by_group;
  }
  return roots;
}

Index count_sets(Positions firsts) {
  Index count = 0;
  for (Index j = 0; j < ssize(firsts); ++j) count += static_cast<Index>(firsts[j] == j);
  return count;
}

bool are_few_sites(Positions firsts, const Samples& samples) {
  const Index n_sets = count_sets(firsts);
  std::set<Index> mixed;
  for (Index j = 0; j < samples.size() && n_sets < defaults::kFewSites; ++j) {
    if (samples.labels[j] != samples.labels[firsts[j]]) mixed.insert(firsts[j]);
  }
  return 2 * ssize(mixed) >= n_sets;
}

std::vector<Split> deal_folds(Positions firsts, const Samples& samples, Index n_folds) {
  Indices sets = up_to(samples.size());
  std::erase_if(sets, [&](Index j) { return firsts[j] != j; });
  std::ranges::stable_sort(sets, {}, [&](Index j) { return samples.labels[j]; });
  std::vector<Index> fold_of(firsts.size());
  for (Index i = 0; i < ssize(sets); ++i) fold_of[sets[i]] = i % n_folds;

  std::vector<Split> folds(n_folds);
  for (Index f = 0; f < n_folds; ++f) {
    std::vector<bool> is_trained(samples.n_classes);
    for (Index j = 0; j < samples.size(); ++j) {
      if (fold_of[firsts[j]] == f) continue;
      folds[f].train.push_back(samples.rows[j]);
      is_trained[samples.labels[j]] = true;
    }
    for (Index j = 0; j < samples.size(); ++j) {
      if (fold_of[firsts[j]] == f && is_trained[samples.labels[j]])
        folds[f].test.push_back(samples.rows[j]);
    }
  }
  std::erase_if(folds, [](const Split& fold) { return fold.test.empty(); });
  return folds;
}

}  // namespace lindep
