#include "fit/profile/related_rows.hpp"

#include <bit>
#include <map>
#include <set>

#include "base/matrix_copy.hpp"
#include "fit/defaults.hpp"
#include "numeric/sort.hpp"

namespace lindep {
namespace {

using Hashes = std::vector<std::uint64_t>;

std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ (bits >> 31U)) * 0x9E3779B97F4A7C15;
  return (bits ^ (bits >> 29U)) * 0xD6E8FEB86659FD93;
}

std::uint64_t hash_cell(Index dim, double value) {
  return scrambled(std::bit_cast<std::uint64_t>(value + 0.0) + 0x632BE59BD9B4E019U * dim);
}

// For each sample, the first with the same hash. Rows are compared by 53 bits of that alone: a
// false match would only leave one more row out.
Indices roots_of(const Hashes& hashes) {
  std::vector<Keyed> order(hashes.size());
  for (std::int32_t j = 0; j < ssize(order); ++j)
    order[j] = {static_cast<double>(hashes[j] >> 11U), j};
  BucketSorter().sort(order);
  Indices roots(hashes.size());
  for (Index e = 0, first = 0; e < ssize(order); ++e) {
    if (order[e].key != order[first].key) first = e;
    roots[order[e].index] = order[first].index;
  }
  return roots;
}

Indices set_sizes(const Indices& roots) {
  Indices sizes(roots.size());
  for (const Index root : roots) ++sizes[root];
  return sizes;
}

Index count_sets(const Indices& roots) {
  return ssize(roots) - std::ranges::count(set_sizes(roots), 0);
}

// Calls `visit(column, value)` on a row's non-zeros, with one value for every kind of NaN.
void for_each_cell(const MatrixView& x, Index row, const auto& visit) {
  for_each_nonzero(x, row, row + 1, [&](Index, Index k, double value) {
    visit(k, std::isnan(value) ? HUGE_VAL : value);
  });
}

// Equal for copies. A row with nothing in it is nobody's copy. Most dense rows differ in their
// first columns, and are read no further.
Hashes hash_rows(const MatrixView& x, Positions rows) {
  Hashes hashes(rows.size());
  const auto hash = [&](const MatrixView& some, Index j) {
    bool is_empty = true;
    hashes[j] = 0;
    for_each_cell(some, rows[j], [&](Index k, double value) {
      hashes[j] += hash_cell(k, value);
      is_empty = is_empty && std::isinf(value);
    });
    if (is_empty && some.columns == x.columns) hashes[j] = scrambled(j + 1);
  };
  MatrixView start = x;
  if (is_dense(x)) start.columns = std::min<Index>(x.columns, 64);
  for (Index j = 0; j < ssize(rows); ++j) hash(start, j);
  if (start.columns == x.columns) return hashes;
  const Indices roots = roots_of(hashes);
  const Indices sizes = set_sizes(roots);
  for (Index j = 0; j < ssize(rows); ++j) {
    if (sizes[roots[j]] > 1) hash(x, j);
  }
  return hashes;
}

// Whether a row would have a copy among the distinct ones, once in a hundred times or more, if the
// columns were independent. The chance of a match in each is estimated from the first of them.
bool copies_arise_by_chance(const MatrixView& x, const Indices& distinct_rows) {
  std::map<Index, Vector> by_column;
  Index n = 0;
  for (Index n_cells = 0; n < ssize(distinct_rows) && (n_cells < 20'000 || n < 16); ++n) {
    for_each_cell(x, distinct_rows[n], [&](Index k, double value) {
      by_column[k].push_back(value);
      ++n_cells;
    });
  }
  const auto n_pairs = [](Index count) { return static_cast<double>(count * (count - 1)) / 2; };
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
  return expected >= 0.01;
}

Indices roots_of_copies(const MatrixView& x, const Samples& samples) {
  const Hashes hashes = hash_rows(x, samples.rows);
  Indices roots = roots_of(hashes);
  Indices distinct = up_to(samples.size());
  std::erase_if(distinct, [&](Index j) { return roots[j] != j; });
  if (distinct.size() == roots.size()) return roots;
  std::ranges::sort(distinct, {}, [&](Index j) { return hashes[j]; });
  const bool are_few = ssize(distinct) < 3 * samples.n_classes;
  return are_few || copies_arise_by_chance(x, gather(samples.rows, distinct))
             ? up_to(samples.size())
             : roots;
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

RelatedRows::RelatedRows(const MatrixView& x, Positions groups, const Samples& samples)
    : sets(x.rows), observations(x.rows) {
  Arena arena;
  const Indices copies = roots_of_copies(by_rows(x, arena), samples);
  Indices roots = copies;
  if (!groups.empty()) {
    Hashes hashes(samples.size());
    std::ranges::transform(samples.rows, hashes.begin(),
                           [&](Index row) { return scrambled(groups[row]); });
    const Indices by_group = roots_of(hashes);
    connect(roots, by_group);
    // A few copies can chain many groups together. The groups alone are then of more use.
    const auto largest = [](const Indices& some) -> Index {
      return std::ranges::max(set_sizes(some));
    };
    if (largest(roots) > std::max(largest(by_group), samples.size() / 2)) roots = by_group;
  }
  n_sets = count_sets(roots);
  std::set<Index> mixed;
  for (Index j = 0; j < samples.size() && n_sets < defaults::kFewGroups; ++j) {
    if (samples.labels[j] != samples.labels[roots[j]]) mixed.insert(roots[j]);
  }
  are_crossed = 2 * ssize(mixed) >= n_sets;
  n_observations = are_crossed ? count_sets(copies) : n_sets;
  scatter(roots, samples.rows, sets);
  scatter(are_crossed ? copies : roots, samples.rows, observations);
}

std::vector<Split> RelatedRows::folds(const Samples& samples, Index n_folds) const {
  // Each set goes with the class of its first sample, and the classes come as their first samples
  // do.
  Indices order = samples.shuffled();
  Indices class_turns(samples.n_classes, INT32_MAX);
  for (const Index j : order)
    class_turns[samples.labels[j]] = std::min(class_turns[samples.labels[j]], samples.turns[j]);
  std::vector<Index> fold_of(sets.size(), -1);
  const auto fold = [&](Index j) -> Index& { return fold_of[sets[samples.rows[j]]]; };
  std::erase_if(order, [&](Index j) { return std::exchange(fold(j), 0) == 0; });
  std::ranges::stable_sort(order, {}, [&](Index j) { return class_turns[samples.labels[j]]; });
  for (Index i = 0; i < ssize(order); ++i) fold(order[i]) = i % n_folds;

  std::vector<Split> folds(n_folds);
  for (Index f = 0; f < n_folds; ++f) {
    std::vector<bool> is_trained(samples.n_classes);
    for (Index j = 0; j < samples.size(); ++j) {
      if (fold(j) == f) continue;
      folds[f].train.push_back(samples.rows[j]);
      is_trained[samples.labels[j]] = true;
    }
    for (Index j = 0; j < samples.size(); ++j) {
      if (fold(j) == f && is_trained[samples.labels[j]]) folds[f].test.push_back(samples.rows[j]);
    }
  }
  std::erase_if(folds, [](const Split& split) { return split.test.empty(); });
  return folds;
}

}  // namespace lindep
