// Rows of one view as points in space: all their coordinates, or just those that are not zero.
#pragma once

#include "base/support.hpp"

namespace lindep {

struct Points {
  Index n_dims = 0;
  bool is_sparse = false;
  std::vector<Index> starts{0};  ///< Of each point in `values`, and then their end.
  Indices dims;                  ///< Of each value, if they are sparse.
  Vector values;
  Vector present;  ///< For each point: 1, or 0 if its row lacks the view. It is then the origin.

  /// All at the origin, and absent.
  static Points dense(Index n_points, Index n_dims) {
    Points points{n_dims, false, {0}, {}, Vector(n_points * n_dims), Vector(n_points)};
    for (Index i = 1; i <= n_points; ++i) points.starts.push_back(i * n_dims);
    return points;
  }

  [[nodiscard]] Index size() const { return ssize(present); }

  /// Calls `visit(dim, at)` for each coordinate `values[at]` of a point.
  template <class Visit>
  void for_each(Index point, const Visit& visit) const {
    const Index begin = starts[point];
    const Index end = starts[point + 1];
    if (is_sparse) {
      for (Index at = begin; at < end; ++at) visit(dims[at], at);
    } else {
      for (Index at = begin; at < end; ++at) visit(at - begin, at);
    }
  }

  [[nodiscard]] Points take(Positions points) const {
    Points some{n_dims, is_sparse, {0}, {}, {}, gather(present, points)};
    for (const Index point : points)
      some.starts.push_back(some.starts.back() + starts[point + 1] - starts[point]);
    some.values.reserve(some.starts.back());
    for (const Index point : points) {
      some.values.insert(some.values.end(), values.begin() + starts[point],
                         values.begin() + starts[point + 1]);
      if (is_sparse)
        some.dims.insert(some.dims.end(), dims.begin() + starts[point],
                         dims.begin() + starts[point + 1]);
    }
    return some;
  }
};

}  // namespace lindep
