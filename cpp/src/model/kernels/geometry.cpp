#include "model/kernels/geometry.hpp"

#include <cmath>

#include "numeric/dense.hpp"
#include "numeric/elementary.hpp"

namespace lindep {
namespace {

double squared_length(const Points& points, Index i, const Vector& weights) {
  double length = 0;
  if (points.is_sparse) {
    points.for_each(i,
                    [&](Index k, Index at) { length += weights[k] * square(points.values[at]); });
    return length;
  }
  return vectorized([n = points.n_dims, x = &points.values[points.starts[i]], w = weights.data()]()
                        LINDEP_INLINE {
                          double sum = 0;
#pragma omp simd reduction(+ : sum)
                          for (Index k = 0; k < n; ++k) sum += w[k] * x[k] * x[k];
                          return sum;
                        });
}

// What gives a word count's point the length 1. An empty one stays at the origin.
double to_unit(double length) { return length > 1e-200 ? 1 / std::sqrt(length) : 0; }

Points transposed(const Points& points) {
  Points by_dim{points.size(),
                true,
                std::vector<Index>(points.n_dims + 2),
                Indices(points.dims.size()),
                Vector(points.dims.size()),
                Vector(points.n_dims, 1)};
  for (const Index k : points.dims) ++by_dim.starts[k + 2];
  std::partial_sum(by_dim.starts.begin(), by_dim.starts.end(), by_dim.starts.begin());
  for (std::int32_t i = 0; i < points.size(); ++i) {
    points.for_each(i, [&](Index k, Index at) {
      const Index to = by_dim.starts[k + 1]++;
      by_dim.dims[to] = i;
      by_dim.values[to] = points.values[at];
    });
  }
  by_dim.starts.pop_back();
  return by_dim;
}

}  // namespace

// The mean of d over all pairs is twice the mean <x, x>, less twice that of the mean point.
Metric scaled_metric(Vector weights, const Points& points) {
  const double share = 1 / std::max(std::reduce(points.present.begin(), points.present.end()), 1.0);
  Vector mean(points.n_dims);
  double spread = 0;
  for (Index i = 0; i < points.size(); ++i) {
    const double length = squared_length(points, i, weights);
    const double unit = points.is_sparse ? to_unit(length) : 1;
    spread += share * length * square(unit);
    points.for_each(i, [&](Index k, Index at) { mean[k] += share * unit * points.values[at]; });
  }
  for (Index k = 0; k < points.n_dims; ++k) spread -= weights[k] * square(mean[k]);
  return {std::move(weights), spread > 1e-12 ? 1 / (2 * spread) : 1};
}

Queries weigh(Points points, const Vector& weights) {
  Vector lengths(points.size());
  for (Index i = 0; i < points.size(); ++i) {
    lengths[i] = squared_length(points, i, weights);
    points.for_each(
        i, [x = points.values.data(), w = weights.data()](Index k, Index at) { x[at] *= w[k]; });
  }
  return {std::move(points), std::move(lengths)};
}

Centres::Centres(Points points, std::vector<Metric> metrics)
    : points_(std::move(points)), metrics_(std::move(metrics)) {
  for (const Metric& metric : metrics_) {
    Vector& lengths = lengths_.emplace_back();
    for (Index j = 0; j < points_.size(); ++j) {
      const double length = squared_length(points_, j, metric.weights);
      lengths.push_back(points_.is_sparse ? to_unit(length) : length);
    }
  }
  if (points_.is_sparse) by_dim_ = transposed(points_);
}

void Centres::products(const Block& block, double* out) const {
  const Points& x = block.queries.weighted;
  const Index width = block.width();
  if (!points_.is_sparse) {
    const Index n = points_.n_dims;
    line_products({&x.values[block.begin * n], block.end - block.begin, n},
                  {&points_.values[block.first_centre * n], width, n}, n, out, width);
    return;
  }
  Vector sums(points_.size());
  for (Index i = block.begin; i < block.end; ++i, out += width) {
    std::ranges::fill(sums, 0);
    x.for_each(i, [&](Index k, Index at) {
      by_dim_.for_each(
          k, [&, value = x.values[at]](Index j, Index e) { sums[j] += value * by_dim_.values[e]; });
    });
    const double unit = to_unit(block.queries.lengths[i]);
    const double* units = &lengths_[block.metric][block.first_centre];
    for (Index j = 0; j < width; ++j) out[j] = sums[block.first_centre + j] * unit * units[j];
  }
}

void Centres::add_kernel(const Block& block, const double* products, Shape shape, double factor,
                         double* out, Index stride) const {
  const Index width = block.width();
  const double scale = metrics_[block.metric].scale;
  const bool is_cosine = points_.is_sparse;
  const double* lengths = &lengths_[block.metric][block.first_centre];
  const double* present = &points_.present[block.first_centre];
  for (Index i = block.begin; i < block.end; ++i, products += width, out += stride) {
    if (block.queries.weighted.present[i] == 0) continue;
    const double length = block.queries.lengths[i];
    const double own = is_cosine ? (to_unit(length) > 0 ? 1 : 0) : length;
    widely_vectorized([=]() LINDEP_INLINE {
      const auto add = [=](const auto& of) LINDEP_INLINE {
#pragma omp simd
        for (Index j = 0; j < width; ++j) {
          const double other = is_cosine && lengths[j] > 0 ? 1 : lengths[j];
          const double d = scale * (own + other - 2 * products[j]);
          out[j] += factor * present[j] * of(d, products[j]);
        }
      };
      if (shape == Shape::cauchy)
        return add([](double d, double) LINDEP_INLINE { return 1 / (1 + std::abs(d)); });
      if (shape == Shape::linear)
        return add([=](double, double product) LINDEP_INLINE { return 1 + 2 * scale * product; });
      const double rate = shape == Shape::gaussian ? -1 : -2;
      // A held-out row's own weights can take d a little below zero. Stopping at zero would put a
      // kink into its line of the kernel, which the coefficients of a subset of centres magnify.
      add([=](double d, double) LINDEP_INLINE { return exp_negative(rate * (d > -2 ? d : -2)); });
    });
  }
}

}  // namespace lindep
