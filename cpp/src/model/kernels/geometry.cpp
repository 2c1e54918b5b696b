#include "model/kernels/geometry.hpp"

#include "lindep/options.hpp"
#include "numeric/elementary.hpp"
#include "numeric/vectors.hpp"

namespace lindep {

using Form = Embedding::Form;

double squared_length(const Points& points, Index i, const Vector& weights) {
  double length = 0;
  if (points.is_sparse()) {
    points.for_each(i,
                    [&](Index k, Index at) { length += weights[k] * square(points.values[at]); });
    return length;
  }
  const float* x = points.values + points.start(i);
  return vectorized([x, n = points.n_dims, w = weights.data()]() LINDEP_INLINE {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Index k = 0; k < n; ++k) sum += w[k] * x[k] * x[k];
    return sum;
  });
}

float round_to_16_bits(const Points& points) {
  const std::span values(points.values, points.size * points.n_dims);
  float largest = 1;
#pragma omp simd reduction(max : largest)
  for (Index at = 0; at < ssize(values); ++at) largest = std::max(largest, std::abs(values[at]));
  const float step = std::ldexp(2.F, std::ilogb(largest / INT16_MAX));
  const float shift = 0x1.8p23F * step;  // A sum of this size has no bits below the step.
  for (float& value : values) value = (value + shift) - shift;
  return step;
}

Centres::Centres(const Points& points, const Embedding& embedding, std::vector<Metric> metrics,
                 float step)
    : form_(embedding.form()),
      n_dims_(points.n_dims),
      step_(step),
      metrics_(std::move(metrics)),
      present_(points.present, points.present + points.size) {
  for (const Metric& metric : metrics_) {
    Vector& lengths = lengths_.emplace_back(points.size);
    for (Index j = 0; j < points.size && form_ != Form::ranks; ++j) {
      const double length = squared_length(points, j, metric.weights);
      lengths[j] = form_ == Form::words ? to_unit(length) : length;
    }
  }
  if (const auto* ranks = dynamic_cast<const RankEmbedding*>(&embedding)) {
    for (const auto& dim : ranks->dims)
      caps_.push_back(dim.kind == RankEmbedding::Dim::Kind::code ? 1 : HUGE_VALF);
  }
  if (points.is_sparse()) {
    index_by_dimension(points);
  } else if (step > 0) {
    short_panels_ = {points.values, points.size, n_dims_, step};
  } else {
    panels_ = {points.values, points.size, n_dims_};
  }
}

// A dimension that a share f of the points have takes f^2 as many products by its entries as it
// does densely, but each of those takes over a hundred times as long.
void Centres::index_by_dimension(const Points& points) {
  constexpr Index kCommonOneIn = 16;
  const Index n_entries = points.start(points.size) - points.start(0);
  if (n_entries > UINT32_MAX) throw TooLarge("A kernel's centres have over 2^32 filled cells.");
  dims_.resize(n_dims_ + 2);
  for (const Index k : std::span(points.dims + points.start(0), n_entries)) ++dims_[k + 2].start;
  for (Index k = 0; k < n_dims_; ++k) {
    if (dims_[k + 2].start * kCommonOneIn > points.size + kPanelWidth)
      dims_[k].in_panels = static_cast<std::int32_t>(n_common_++);
    dims_[k + 2].start += dims_[k + 1].start;
  }
  entries_.resize(n_entries);
  std::vector<float> common(points.size * n_common_);
  for (std::int32_t j = 0; j < points.size; ++j) {
    points.for_each(j, [&](Index k, Index at) {
      entries_[dims_[k + 1].start++] = {j, points.values[at]};
      if (dims_[k].in_panels >= 0) common[j * n_common_ + dims_[k].in_panels] = points.values[at];
    });
  }
  panels_ = {common.data(), points.size, n_common_};
}

Points Centres::points(Index count, Arena& arena) const {
  const Points all = dims_.empty() ? Points::dense(count, n_dims_, arena)
                                   : Points::sparse(size() + 1, n_dims_, ssize(entries_), arena);
  std::copy_n(present_.begin(), count, all.present);
  if (dims_.empty()) {
    for (Index j = 0; j < count; ++j)
      all.for_each(j, [&](Index k, Index at) { all.values[at] = coordinate(j, k); });
    return all;
  }
  for (const Entry entry : entries_) ++all.starts[entry.centre + 2];
  std::partial_sum(all.starts, all.starts + size() + 2, all.starts);
  for (std::int32_t k = 0; k < n_dims_; ++k) {
    for (const auto [centre, value] : entries_of(k)) {
      const Index at = all.starts[centre + 1]++;
      all.dims[at] = k;
      all.values[at] = value;
    }
  }
  return all.slice(0, count);
}

template <class Real>
Queries<Real> Centres::weigh(const Points& points, Positions some, Index metric,
                             Arena& arena) const {
  const Queries<Real> queries{points.shape_of<Real>(some, arena), arena.take<double>(ssize(some))};
  const Vector& weights = metrics_[metric].weights;
  for (Index i = 0; i < queries.size; ++i) {
    Real* out = queries.values + queries.start(i);
    const float* from = points.values + points.start(some[i]);
    queries.lengths[i] = form_ == Form::ranks ? 0 : squared_length(points, some[i], weights);
    if (form_ == Form::ranks) {
      std::copy_n(from, n_dims_, out);
    } else if (points.is_sparse()) {
      points.for_each(some[i], [&](Index k, Index at) {
        *out++ = static_cast<Real>(points.values[at] * weights[k]);
      });
    } else {
      vectorized([=, n = n_dims_, w = weights.data()]() LINDEP_INLINE {
#pragma omp simd
        for (Index k = 0; k < n; ++k) out[k] = static_cast<Real>(from[k] * w[k]);
      });
    }
  }
  return queries;
}

template <class Real>
void Centres::products(const PointsOf<Real>& queries, const Block<Real>& out, Arena& arena) const {
  const PanelTask<Real> task{queries.values, queries.size, n_dims_,   out.first,
                             out.end,        out.values,   out.stride};
  if (form_ == Form::numbers) return number_panels<Real>().multiply(task);
  if (form_ == Form::ranks) {
    return panels_.sum(
        task, [weights = metrics_[0].weights.data(), caps = caps_.data()](
                  Index k, Real value, const auto& entries, auto& total) LINDEP_INLINE {
          auto apart = value - entries;
          apart = apart > -apart ? apart : -apart;
          total += static_cast<Real>(weights[k]) * (apart < Real{caps[k]} ? apart : Real{caps[k]});
        });
  }
  sparse_products(queries, out, arena);
}

template <class Real>
void Centres::sparse_products(const PointsOf<Real>& queries, const Block<Real>& out,
                              Arena& arena) const {
  constexpr Index kAhead = 8;
  const Arena::Scope scope(arena);
  Real* common = arena.zeros<Real>(queries.size * n_common_);
  for (Index i = 0; i < queries.size; ++i) {
    std::fill_n(out.values + i * out.stride, out.end - out.first, Real{0});
    queries.for_each(i, [&](Index k, Index at) {
      if (dims_[k].in_panels >= 0) common[i * n_common_ + dims_[k].in_panels] = queries.values[at];
    });
  }
  panels_.multiply(
      PanelTask<Real>{common, queries.size, n_common_, out.first, out.end, out.values, out.stride});
  for (Index i = 0; i < queries.size; ++i) {
    Real* line = out.values + i * out.stride;
    queries.for_each(i, [&, last = queries.start(i + 1) - 1](Index k, Index at) {
      __builtin_prefetch(entries_.data() + dims_[queries.dims[std::min(at + kAhead, last)]].start);
      if (dims_[k].in_panels >= 0) return;
      const std::span all = entries_of(k);
      auto end = all.end();
      if (out.end < size()) end = std::ranges::lower_bound(all, out.end, {}, &Entry::centre);
      const Real value = queries.values[at];
      for (; end != all.begin() && end[-1].centre >= out.first; --end)
        line[end[-1].centre - out.first] += value * end[-1].value;
    });
  }
}

template <class Real>
void Centres::add_kernel(const Queries<Real>& queries, Index metric, const Block<Real>& products,
                         Shape shape, double factor, Real* out, Index stride) const {
  const auto scale = static_cast<Real>(metrics_[metric].scale);
  // A held-out row's own weights can take d a little below zero. Stopping at zero would put a kink
  // into its line of the kernel, which the coefficients of a subset of centres magnify.
  const Real least = -2;
  const Real rate = shape == Shape::narrow_gaussian ? -2 : -1;
  const Real slope = form_ == Form::ranks ? 1 : -2;  // Of d in the product. Ranks have no lengths.
  const bool is_cosine = form_ == Form::words;
  for (Index i = 0; i < queries.size; ++i) {
    if (queries.present[i] == 0) continue;
    const auto unit = static_cast<Real>(to_unit(queries.lengths[i]));
    const auto own = static_cast<Real>(is_cosine ? (unit > 0 ? 1 : 0) : queries.lengths[i]);
    widely_vectorized([=, n = products.end - products.first,
                       from = products.values + i * products.stride, to = out + i * stride,
                       lengths = &lengths_[metric][products.first],
                       present = &present_[products.first],
                       weight = static_cast<Real>(factor)]() LINDEP_INLINE {
      const auto add = [=](const auto& of) LINDEP_INLINE {
        const auto add_term = [=](Index j, Real length, Real product) LINDEP_INLINE {
          to[j] += weight * present[j] * of(scale * (own + length + slope * product), product);
        };
        if (!is_cosine) {
#pragma omp simd
          for (Index j = 0; j < n; ++j) add_term(j, static_cast<Real>(lengths[j]), from[j]);
          return;
        }
#pragma omp simd
        for (Index j = 0; j < n; ++j)
          add_term(j, lengths[j] > 0 ? 1 : 0, from[j] * (unit * static_cast<Real>(lengths[j])));
      };
      if (shape == Shape::cauchy)
        return add([](Real d, Real) LINDEP_INLINE { return 1 / (1 + std::abs(d)); });
      if (shape == Shape::linear)
        return add([=](Real, Real product) LINDEP_INLINE { return 1 + 2 * scale * product; });
      add([=](Real d, Real) LINDEP_INLINE { return exp_negative(rate * (d > least ? d : least)); });
    });
  }
}

// With d's term in a dimension, w (x - c)^2, against its mean over the typical x, the effect is
// w ((x^2 - mean of x^2) sum of slopes - 2 (x - mean of x) sum of slopes times c).
template <class Real>
void Centres::effects(const Points& points, Index metric, const Block<Real>& slopes,
                      const double* totals, double steepness,
                      Callback<Index, Index, double> add) const {
  if (form_ == Form::ranks) return rank_effects(points, slopes, add);
  const Vector& weights = metrics_[metric].weights;
  const double scale = metrics_[metric].scale;
  for (Index i = 0; i < points.size && points.is_sparse(); ++i) {
    const bool is_cosine = form_ == Form::words;
    const double unit = is_cosine ? to_unit(squared_length(points, i, weights)) : 1;
    points.for_each(i, [&](Index k, Index at) {
      double pull = 0;
      for (const auto [j, value] : entries_of(k)) {
        if (j >= slopes.end) break;
        pull +=
            slopes.values[i * slopes.stride + j] * value * (is_cosine ? lengths_[metric][j] : 1);
      }
      const double x = unit * points.values[at];
      add(i, k, scale * weights[k] * x * ((is_cosine ? 0 : x * totals[i]) - 2 * pull));
    });
  }
  if (points.is_sparse()) return;

  // The sums of slopes times c are a matrix product, taken for a block of dimensions at a time.
  constexpr Index kDims = 48;
  const Index n = slopes.end;
  const Index depth = round_up(n, kPanelWidth);
  const Index width = round_up(points.size, kPanelWidth);
  std::vector<float> lines(points.size * n);
  for (Index i = 0; i < points.size; ++i)
    std::copy_n(slopes.values + i * slopes.stride, n, &lines[i * n]);
  const Panels<float> by_point(lines.data(), points.size, n);
  const std::vector<Real> present(present_.begin(), present_.end());
  const double n_present = std::max(std::reduce(present_.begin(), present_.begin() + n, 0.0), 1.0);
  std::vector<Real> columns(kDims * depth);
  std::vector<Real> pulls(kDims * width);
  for (Index first = 0; first < n_dims_; first += kDims) {
    const Index count = std::min(kDims, n_dims_ - first);
    for (Index d = 0; d < count; ++d)
      number_panels<Real>().read_row(first + d, n, &columns[d * depth]);
    by_point.multiply(PanelTask<Real>{columns.data(), count, depth, 0, width, pulls.data(), width});
    for (Index d = 0, k = first; d < count; ++d, ++k) {
      const Real* column = &columns[d * depth];
      const double mean = dot(present.data(), column, n) / n_present;
      const double mean_square = dot(column, column, n) / n_present;
      const double share = 2 * scale * weights[k] * (mean_square - square(mean));
      const double factor = scale * weights[k] / (1 + 1.5 * steepness * std::max(share, 0.0));
      for (Index i = 0; i < points.size; ++i) {
        const double x = points.values[i * n_dims_ + k];
        add(i, k,
            factor * ((x * x - mean_square) * totals[i] - 2 * (x - mean) * pulls[d * width + i]));
      }
    }
  }
}

// The Laplace kernel is a product over the dimensions, so one factor can be replaced by its mean
// over the first centres' values exactly.
template <class Real>
void Centres::rank_effects(const Points& points, const Block<Real>& terms,
                           Callback<Index, Index, double> add) const {
  const Index n = terms.end;
  const Index n_typical = std::min<Index>(n, 32);
  std::vector<Real> column(n);
  std::vector<Real> typical(n);
  for (Index k = 0; k < n_dims_; ++k) {
    for (Index j = 0; j < n; ++j) column[j] = panels_(j, k);
    std::ranges::fill(typical, 0);
    vectorized([&, n, weight = static_cast<Real>(metrics_[0].weights[k]), cap = Real{caps_[k]},
                c = column.data(), mean = typical.data()]() LINDEP_INLINE {
      const auto distance = [=](Real a, Real b) LINDEP_INLINE {
        return std::min(weight * std::min(std::abs(a - b), cap), Real{20});
      };
      for (Index t = 0; t < n_typical; ++t) {
#pragma omp simd
        for (Index j = 0; j < n; ++j)
          mean[j] += exp_negative(-distance(c[t], c[j])) / static_cast<Real>(n_typical);
      }
      for (Index i = 0; i < points.size; ++i) {
        const Real x = points.values[i * n_dims_ + k];
        const Real* line = terms.values + i * terms.stride;
        Real sum = 0;
#pragma omp simd reduction(+ : sum)
        for (Index j = 0; j < n; ++j)
          sum += line[j] * (1 - mean[j] * exp_negative(distance(x, c[j])));
        add(i, k, sum);
      }
    });
  }
}

#define LINDEP_GEOMETRY(Real)                                                                     \
  template Queries<Real> Centres::weigh(const Points&, Positions, Index, Arena&) const;           \
  template void Centres::products(const PointsOf<Real>&, const Block<Real>&, Arena&) const;       \
  template void Centres::add_kernel(const Queries<Real>&, Index, const Block<Real>&, Shape,       \
                                    double, Real*, Index) const;                                  \
  template void Centres::effects(const Points&, Index, const Block<Real>&, const double*, double, \
                                 Callback<Index, Index, double>) const;
LINDEP_GEOMETRY(float)   // NOLINT(bugprone-macro-parentheses)
LINDEP_GEOMETRY(double)  // NOLINT(bugprone-macro-parentheses)
#undef LINDEP_GEOMETRY

}  // namespace lindep
