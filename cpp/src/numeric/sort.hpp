// Sorting a feature's values in about linear time.
#pragma once

#include "base/support.hpp"

namespace lindep {

struct Keyed {
  double key;
  std::int32_t index;
};

/// Deals the items into equal-width buckets and finishes each by comparisons. On a column of a few
/// hundred values this is several times faster than std::sort, which mispredicts half its branches.
class BucketSorter {
 public:
  /// Sorts by key, which must be finite. Equal keys keep their order.
  void sort(std::span<Keyed> items);

 private:
  void deal(std::span<Keyed> items, int depth);

  std::vector<Keyed> dealt_;
  Indices buckets_;
  Indices ends_;
};

}  // namespace lindep
