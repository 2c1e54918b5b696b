#include "model/densities/grid.hpp"

#include <cmath>
#include <utility>

namespace lindep {

Grid::Grid(Vector nodes) : nodes_(std::move(nodes)) {
  if (nodes_.empty()) return;
  low_ = nodes_.front();
  high_ = nodes_.back();
  Index longest = 0;
  for (Index first = 0, last = 1; last < ssize(nodes_); first = last++) {
    const double step = nodes_[last] - nodes_[first];
    const auto even = [&](Index i) {
      return std::abs(nodes_[i] - nodes_[first] - static_cast<double>(i - first) * step) <=
             1e-9 * step;
    };
    while (last + 1 < ssize(nodes_) && even(last + 1)) ++last;
    if (last - first <= longest) continue;
    longest = last - first;
    const auto length = static_cast<double>(longest);
    run_ = {first, length, nodes_[first], length / (nodes_[last] - nodes_[first])};
  }
}

}  // namespace lindep
