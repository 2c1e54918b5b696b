#include "fit/members/hold_outs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <unordered_map>

#include "base/matrix_copy.hpp"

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

Indices first_copies(const MatrixView& x, Positions rows) {
  std::vector<std::uint64_t> keys(rows.size());
  for (Index j = 0; j < ssize(rows); ++j)
    for_each_cell(x, rows[j], [&](Index k, double value) { keys[j] += hash_cell(k, value); });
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

// A row whose whole class is left out with it could only be scored as wrong. It is not scored.
void skip_lone_classes(HoldOuts& sets, const Samples& samples) {
  Indices outside(samples.n_classes);
  for (const Index label : samples.labels) ++outside[label];
  std::vector<bool> is_scored = sets.is_scored;
  std::vector<bool> has_scores(samples.n_classes);
  for (Index s = 0; s < sets.n_sets(); ++s) {
    for (const Index j : sets.set(s)) --outside[samples.labels[j]];
    for (Index e = sets.starts[s]; e < sets.starts[s + 1]; ++e) {
      const Index label = samples.labels[sets.samples[e]];
      is_scored[e] = is_scored[e] && outside[label] > 0;
      if (is_scored[e]) has_scores[label] = true;
    }
    for (const Index j : sets.set(s)) ++outside[samples.labels[j]];
  }
  const auto n_classes = std::count(has_scores.begin(), has_scores.end(), true);
  require(n_classes > 0, "no row can be held out while its class stays in training: a class ",
          "needs two rows, in different groups if there are groups, and cv must hold out rows");
  sets.is_scored = std::move(is_scored);
}

HoldOuts hold_out_folds(std::span<const Split> splits, const Samples& samples, Index n_rows) {
  enum class Role : std::uint8_t { unused, train, test };
  HoldOuts sets;
  for (const Split& split : splits) {
    std::vector<Role> roles(n_rows);
    for (const Index row : split.train) roles.at(row) = Role::train;
    for (const Index row : split.test) roles.at(row) = Role::test;
    for (std::int32_t j = 0; j < samples.size(); ++j) {
      if (roles[samples.rows[j]] == Role::train) continue;
      sets.samples.push_back(j);
      sets.is_scored.push_back(roles[samples.rows[j]] == Role::test);
    }
    if (ssize(sets.samples) > sets.starts.back()) sets.starts.push_back(ssize(sets.samples));
  }
  return sets;
}

HoldOuts hold_out_groups(const MatrixView& x, Positions groups, const Samples& samples) {
  const Index n = samples.size();
  Indices roots = first_copies(x, samples.rows);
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
  HoldOuts sets{up_to(n), {0}, std::vector<bool>(n, true)};
  std::ranges::stable_sort(sets.samples, {}, [&](Index j) { return roots[j]; });
  for (Index e = 1; e <= n; ++e) {
    if (e == n || roots[sets.samples[e]] != roots[sets.samples[e - 1]]) sets.starts.push_back(e);
  }
  return sets;
}

}  // namespace

HoldOuts HoldOuts::among_first(Index n) const {
  HoldOuts some;
  for (Index s = 0; s < n_sets(); ++s) {
    for (Index e = starts[s]; e < starts[s + 1]; ++e) {
      if (samples[e] >= n) continue;
      some.samples.push_back(samples[e]);
      some.is_scored.push_back(is_scored[e]);
    }
    if (ssize(some.samples) > some.starts.back()) some.starts.push_back(ssize(some.samples));
  }
  return some;
}

HoldOuts hold_out(const MatrixView& x, const TrainingData& data, const Samples& samples) {
  HoldOuts sets = data.splits.empty() ? hold_out_groups(x, data.groups, samples)
                                      : hold_out_folds(data.splits, samples, x.rows);
  skip_lone_classes(sets, samples);
  return sets;
}

std::vector<Split> deal_folds(const MatrixView& x, const Samples& samples, Positions groups,
                              Index n_folds) {
  const HoldOuts sets = hold_out_groups(x, groups, samples);
  Indices order = up_to(sets.n_sets());
  std::ranges::stable_sort(order, {}, [&](Index s) { return samples.labels[sets.set(s)[0]]; });
  std::vector<Split> folds(std::min(n_folds, sets.n_sets()));
  for (Index i = 0; i < ssize(order); ++i) {
    for (Index f = 0; f < ssize(folds); ++f) {
      Indices& rows = i % ssize(folds) == f ? folds[f].test : folds[f].train;
      for (const Index j : sets.set(order[i])) rows.push_back(samples.rows[j]);
    }
  }
  return folds;
}

bool holds_out_only_whole_classes(std::span<const Split> splits, const Samples& samples) {
  return std::ranges::none_of(splits, [&](const Split& split) {
    const Vector totals = samples.in_rows(split.train).class_totals();
    return std::ranges::any_of(samples.in_rows(split.test).labels,
                               [&](Index l) { return totals[l] > 0; });
  });
}

}  // namespace lindep
