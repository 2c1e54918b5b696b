#include "numeric/sort.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lindep {
namespace {

constexpr Index kFew = 16;
constexpr int kDepth = 3;

void insertion_sort(std::span<Keyed> items) {
  for (Index i = 1; i < ssize(items); ++i) {
    if (items[i - 1].key <= items[i].key) continue;
    const Keyed item = items[i];
    Index to = i;
    for (; to > 0 && items[to - 1].key > item.key; --to) items[to] = items[to - 1];
    items[to] = item;
  }
}

}  // namespace

void BucketSorter::sort(std::span<Keyed> items) {
  if (ssize(items) > kFew) {
    if (dealt_.size() < items.size()) {
      dealt_.resize(items.size());
      buckets_.resize(items.size());
      ends_.resize(2 * items.size() + 2);
    }
    deal(items, 0);
  }
  insertion_sort(items);
}

// Leaves every item within kFew positions of its own.
void BucketSorter::deal(std::span<Keyed> items, int depth) {  // NOLINT(misc-no-recursion)
  if (std::ranges::is_sorted(items, {}, &Keyed::key)) return;
  const Index n = ssize(items);
  double low = items[0].key;
  double high = low;
#pragma omp simd reduction(min : low) reduction(max : high)
  for (Index i = 0; i < n; ++i) {
    low = std::min(low, items[i].key);
    high = std::max(high, items[i].key);
  }
  const double scale = static_cast<double>(2 * n - 1) / (high - low);
  if (depth == kDepth || !std::isnormal(scale)) {
    std::ranges::stable_sort(items, {}, &Keyed::key);
    return;
  }
  const auto bucket = [=](const Keyed& item) {
    return static_cast<std::int32_t>((item.key - low) * scale);
  };
  std::fill_n(ends_.begin(), 2 * n + 1, 0);
  for (Index i = 0; i < n; ++i) ++ends_[(buckets_[i] = bucket(items[i])) + 1];
  std::partial_sum(ends_.begin(), ends_.begin() + 2 * n, ends_.begin());
  for (Index i = 0; i < n; ++i) dealt_[ends_[buckets_[i]]++] = items[i];
  std::copy_n(dealt_.begin(), n, items.begin());

  for (Index first = 0; first + kFew < n; ++first) {
    const std::int32_t crowded = bucket(items[first]);
    if (bucket(items[first + kFew]) != crowded) continue;
    const auto rest = items.subspan(first);
    const auto end = std::ranges::upper_bound(rest, crowded, {}, bucket);
    deal({rest.begin(), end}, depth + 1);
    first += end - rest.begin() - 1;
  }
}

}  // namespace lindep
