// Rows of one view as points in space: all their coordinates, or just those that are not zero.
#pragma once

#include "base/arena.hpp"

namespace lindep {

/// It refers to numbers in an arena.
template <class Real>
struct PointsOf {
  Index size = 0;
  Index n_dims = 0;
  Real* values = nullptr;
  float* present = nullptr;  ///< By point: 1, or 0 if it lacks the view, and so is the origin.
  Index* starts = nullptr;   ///< If they are sparse: of each point in `values`, and then their end.
  std::int32_t* dims = nullptr;  ///< Likewise: of each value.

  static PointsOf dense(Index size, Index n_dims, Arena& arena) {
    return {size, n_dims, arena.take<Real>(size * n_dims), arena.take<float>(size)};
  }

  /// With room for `n_values`, and the first start set.
  static PointsOf sparse(Index size, Index n_dims, Index n_values, Arena& arena) {
    return {size,
            n_dims,
            arena.take<Real>(n_values),
            arena.take<float>(size),
            arena.zeros<Index>(size + 1),
            arena.take<std::int32_t>(n_values)};
  }

  [[nodiscard]] bool is_sparse() const { return starts != nullptr; }
  [[nodiscard]] Index start(Index point) const {
    return is_sparse() ? starts[point] : point * n_dims;
  }

  /// Calls `visit(dim, at)` for each coordinate `values[at]` of a point.
  template <class Visit>
  void for_each(Index point, const Visit& visit) const {
    const Index begin = start(point);
    const Index end = start(point + 1);
    if (is_sparse()) {
      for (Index at = begin; at < end; ++at) visit(dims[at], at);
    } else {
      for (Index at = begin; at < end; ++at) visit(at - begin, at);
    }
  }

  [[nodiscard]] PointsOf slice(Index begin, Index end) const {
    if (is_sparse()) return {end - begin, n_dims, values, present + begin, starts + begin, dims};
    return {end - begin, n_dims, values + begin * n_dims, present + begin};
  }

  /// Room for a copy of some points, with all but their values filled in.
  template <class To>
  [[nodiscard]] PointsOf<To> shape_of(Positions points, Arena& arena) const {
    Index n_values = 0;
    for (const Index point : points) n_values += start(point + 1) - start(point);
    // Every single row must ask the arena for the same amount.
    if (points.size() == 1) n_values = n_dims;
    const auto some = is_sparse() ? PointsOf<To>::sparse(ssize(points), n_dims, n_values, arena)
                                  : PointsOf<To>::dense(ssize(points), n_dims, arena);
    for (Index i = 0; i < some.size; ++i) {
      some.present[i] = present[points[i]];
      if (is_sparse())
        some.starts[i + 1] = std::copy(dims + starts[points[i]], dims + starts[points[i] + 1],
                                       some.dims + some.starts[i]) -
                             some.dims;
    }
    return some;
  }
};

/// Coordinates are in single precision, in which a model file holds them.
using Points = PointsOf<float>;

}  // namespace lindep
