// Distances and kernels between a view's points and its centres, under a weight for each dimension.
//
//     <x, c> = sum over dimensions k of w[k] x[k] c[k]
//     d(x, c) = scale * (<x, x> + <c, c> - 2 <x, c>)
//
// The scale makes d average 1 between training rows, so no kernel has a width to tune. For a bag of
// words both points first get length 1 under the weights, which makes d a cosine distance. For
// ranks the product is itself the distance: the sum of w[k] |x[k] - c[k]|, in which two codes
// differ by 1.
//
// All of it runs in the pool's precision, `Real`.
#pragma once

#include "model/kernels/embedding.hpp"
#include "numeric/panels.hpp"

namespace lindep {

struct Metric {
  Vector weights;
  double scale = 1;
};

/// Points whose coordinates have been multiplied by their weights, with <x, x> for each. Ranks are
/// left as they are.
template <class Real>
struct Queries : PointsOf<Real> {
  double* lengths = nullptr;

  [[nodiscard]] Queries slice(Index begin, Index end) const {
    return {PointsOf<Real>::slice(begin, end), lengths + begin};
  }
};

enum class Shape : std::uint8_t {
  narrow_gaussian,  ///< exp(-2 d)
  cauchy,           ///< 1 / (1 + d)
  gaussian,         ///< exp(-d)
  linear,           ///< 1 + 2 scale <x, c>
  laplace,          ///< exp(-d), for ranks
  sharp_gaussian,   ///< exp(-d), for the strongest few of many columns
};

constexpr auto names_of(Shape) {
  return std::array{"narrow Gaussian kernel", "Cauchy kernel",  "Gaussian kernel",
                    "linear kernel",          "Laplace kernel", "sharp Gaussian kernel"};
}

/// What gives a word count's point the length 1. An empty one stays at the origin.
inline double to_unit(double length) { return length > 1e-200 ? 1 / std::sqrt(length) : 0; }

double squared_length(const Points& points, Index i, const Vector& weights);

/// A row's time goes to reading the centres, so a pool in single precision keeps numbers in 16
/// bits.
inline bool has_16_bits(const Embedding& embedding, bool is_single) {
  return is_single && embedding.form() == Embedding::Form::numbers;
}

/// Rounds dense points in place to 16-bit multiples of a power of two, and returns that step.
float round_to_16_bits(const Points& points);

/// The points on which a view's kernels are centred, with the metrics that they are compared by.
class Centres {
 public:
  /// `step` is what `round_to_16_bits` gave for these points, or else zero.
  Centres(const Points& points, const Embedding& embedding, std::vector<Metric> metrics,
          float step);

  [[nodiscard]] Index size() const { return ssize(present_); }
  [[nodiscard]] Index n_dims() const { return n_dims_; }
  [[nodiscard]] Index n_dense_dims() const {
    return form_ == Embedding::Form::numbers ? n_dims_ : n_common_;
  }
  [[nodiscard]] float step() const { return step_; }
  [[nodiscard]] const std::vector<Metric>& metrics() const { return metrics_; }

  [[nodiscard]] bool has(Index centre) const { return present_[centre] > 0; }

  /// Of dense points. The second writes whole panels.
  [[nodiscard]] float coordinate(Index centre, Index k) const {
    return step_ > 0 ? short_panels_(centre, k) : panels_(centre, k);
  }
  void read_dimension(Index k, float* out) const {
    step_ > 0 ? short_panels_.read_row(k, size(), out) : panels_.read_row(k, size(), out);
  }

  /// The first `count` of them, as they were given.
  [[nodiscard]] Points points(Index count, Arena& arena) const;

  template <class Real>
  [[nodiscard]] Queries<Real> weigh(const Points& points, Positions some, Index metric,
                                    Arena& arena) const;

  /// Lines with a value for each centre from `first`, a multiple of 16, to `end`.
  template <class Real>
  struct Block {
    Real* values;
    Index stride;  ///< With room for whole panels.
    Index first, end;
  };

  /// Writes <x, c>. For words that is before either point gets length 1.
  template <class Real>
  void products(const PointsOf<Real>& queries, const Block<Real>& out, Arena& arena) const;

  /// From those, adds `factor` times a kernel to lines `stride` apart. It is zero where either
  /// point is absent.
  template <class Real>
  void add_kernel(const Queries<Real>& queries, Index metric, const Block<Real>& products,
                  Shape shape, double factor, Real* out, Index stride) const;

  /// How far each coordinate moves a score away from what a typical value would give, to first
  /// order. `slopes` has the score's derivative in each centre's d, or for ranks its terms. Unless
  /// it is null, `totals` has the part of their sum that is not the linear kernel's. Calls
  /// `add(point, dim, effect)`. A slope overstates the effect of a dimension that makes up much of
  /// the distance, the more so the steeper the kernel is at zero, so such effects are damped.
  template <class Real>
  void effects(const Points& points, Index metric, const Block<Real>& slopes, const double* totals,
               double steepness, Callback<Index, Index, double> add) const;

 private:
  template <class Real>
  [[nodiscard]] const auto& number_panels() const {
    if constexpr (std::is_same_v<Real, float>) {
      return short_panels_;
    } else {
      return panels_;
    }
  }

  void index_by_dimension(const Points& points);

  template <class Real>
  void sparse_products(const PointsOf<Real>& queries, const Block<Real>& out, Arena& arena) const;

  template <class Real>
  void rank_effects(const Points& points, const Block<Real>& terms,
                    Callback<Index, Index, double> add) const;

  Embedding::Form form_;
  Index n_dims_;
  float step_;
  std::vector<Metric> metrics_;
  std::vector<float> present_;
  std::vector<Vector> lengths_;        // By metric: <c, c>, or for words what gives c the length 1.
  Panels<std::int16_t> short_panels_;  // Dense points, if there is a step.
  Panels<float> panels_;               // Or if there is none.
  std::vector<float> caps_;            // For ranks: the largest difference in each dimension.

  // Sparse points by dimension: each one's start, and the centres that have it, in order.
  struct Entry {
    std::int32_t centre;
    float value;
  };
  struct Dimension {
    std::uint32_t start = 0;
    std::int32_t in_panels = -1;  // Those that many centres have are also held densely.
  };
  [[nodiscard]] std::span<const Entry> entries_of(Index k) const {
    return {entries_.data() + dims_[k].start, entries_.data() + dims_[k + 1].start};
  }
  std::vector<Dimension> dims_;
  std::vector<Entry> entries_;
  Index n_common_ = 0;
};

}  // namespace lindep
