// Distances and kernels between a view's points and its centres, under a weight for each dimension.
//
//     <x, c> = sum over dimensions k of w[k] x[k] c[k]
//     d(x, c) = scale * (<x, x> + <c, c> - 2 <x, c>)
//
// The scale makes d average 1 between training rows, so no kernel has a width to tune. For a bag of
// words both points first get length 1 under the weights, which makes d a cosine distance.
//
// Shapes: b queries and m centres give (b, m) products, by one call of BLAS or an inverted index.
#pragma once

#include <array>

#include "model/kernels/points.hpp"

namespace lindep {

struct Metric {
  Vector weights;
  double scale = 1;
};

/// The metric with these weights whose scale suits the points.
Metric scaled_metric(Vector weights, const Points& points);

/// Points whose coordinates have been multiplied by their weights, with <x, x> for each.
struct Queries {
  Points weighted;
  Vector lengths;
};

Queries weigh(Points points, const Vector& weights);

enum class Shape : std::uint8_t {
  narrow_gaussian,  ///< exp(-2 d)
  cauchy,           ///< 1 / (1 + d)
  gaussian,         ///< exp(-d)
  linear,           ///< 1 + 2 scale <x, c>
};

constexpr auto names_of(Shape) {
  return std::array{"narrow Gaussian kernel", "Cauchy kernel", "Gaussian kernel", "linear kernel"};
}

/// The points on which a view's kernels are centred, with the metrics that they are compared by.
class Centres {
 public:
  Centres(Points points, std::vector<Metric> metrics);

  [[nodiscard]] const Points& points() const { return points_; }
  [[nodiscard]] const std::vector<Metric>& metrics() const { return metrics_; }

  /// Some queries, against some centres. Results have a line for each query.
  struct Block {
    const Queries& queries;
    Index metric;  ///< The one by which the queries were weighted.
    Index begin, end;
    Index first_centre, end_centre;

    [[nodiscard]] Index width() const { return end_centre - first_centre; }
  };

  /// Writes <x, c>, in lines of the block's width.
  void products(const Block& block, double* out) const;

  /// From those, adds `factor` times a kernel to lines `stride` apart. It is zero where either
  /// point is absent.
  void add_kernel(const Block& block, const double* products, Shape shape, double factor,
                  double* out, Index stride) const;

 private:
  Points points_;
  std::vector<Metric> metrics_;
  std::vector<Vector> lengths_;  // By metric: <c, c>, or for words what gives c the length 1.
  Points by_dim_;                // The transpose, if the points are sparse.
};

}  // namespace lindep
