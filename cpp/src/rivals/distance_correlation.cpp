#include "rivals/distance_correlation.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/memory.hpp"
#include "linalg/dense.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

constexpr Index kSide = 32;  // Of a tile of distances.
constexpr Index kPairTile = kSide * kSide;
constexpr Index kSortFrom = 256;  // The samples from which sorting beats tiles on scalar views.

// c[i] = (sum of row i) / row - (sum of all) / (2 all).
struct Divisors {
  Divisors(double n, bool bias_corrected)
      : row(bias_corrected ? n - 2 : n), all(row * (bias_corrected ? n - 1 : n)) {}

  double row;
  double all;
};

// The upper triangle of the centred matrices' inner products, and for each view the size below
// which its own product is rounding error.
struct Products {
  explicit Products(Index n_views) : inner(n_views * n_views), noise(n_views) {}

  Vector inner;
  Vector noise;
};

// The samples in panels of kSide, each feature by feature and padded with zeros.
class Panels {
 public:
  Panels(Values columns, Index n, Positions widths)
      : n_(n), depth_(ssize(columns) / n), widths_(widths), values_(size() * kSide * depth_) {
    for (Index k = 0; k < depth_; ++k) {
      for (Index i = 0; i < n; ++i) {
        values_[(i / kSide * depth_ + k) * kSide + i % kSide] = columns[k * n + i];
      }
    }
  }

  [[nodiscard]] Index size() const { return ceil_div(n_, kSide); }
  [[nodiscard]] Index count(Index panel) const { return std::min(kSide, n_ - panel * kSide); }

  // Writes one tile per view: the distances between the samples of two panels.
  void distances(Index left, Index right, double* tiles) const {
    const double* a = &values_[left * depth_ * kSide];
    const double* b = &values_[right * depth_ * kSide];
    for (const Index width : widths_) {
      widely_vectorized([=, rows = count(left)]() LINDEP_INLINE {
        for (Index i = 0; i < rows; ++i) {
          std::array<double, kSide> sums{};
          for (Index k = 0; k < width; ++k) {
#pragma omp simd
            for (Index j = 0; j < kSide; ++j)
              sums[j] += square(a[k * kSide + i] - b[k * kSide + j]);
          }
          for (Index j = 0; j < kSide; ++j) tiles[i * kSide + j] = std::sqrt(sums[j]);
        }
      });
      a += width * kSide;
      b += width * kSide;
      tiles += kPairTile;
    }
  }

 private:
  Index n_;
  Index depth_;
  Positions widths_;
  Vector values_;
};

// Any views, in time n^2. One pass finds the offsets and a second the products, since expanding the
// products to need only one would cancel badly beside an outlier.
class TiledProducts {
 public:
  TiledProducts(Values columns, Index n, Positions widths, bool bias_corrected, Team& team)
      : panels_(columns, n, widths),
        n_views_(ssize(widths)),
        bias_corrected_(bias_corrected),
        operations_(static_cast<double>(n) * static_cast<double>(ssize(columns))),
        team_(team),
        tiles_(team.size(), Vector(n_views_ * kPairTile)),
        offsets_(n_views_, Vector(n)) {}

  Products compute() {
    Products products(n_views_);
    team_.run(panels_.size(), operations_, [&](Index left, int worker) { sum_rows(left, worker); });
    for (Index m = 0; m < n_views_; ++m) {
      Vector& sums = offsets_[m];
      const Divisors divisors(static_cast<double>(ssize(sums)), bias_corrected_);
      const double total = std::reduce(sums.begin(), sums.end());
      products.noise[m] = 1e-26 * dot(sums, sums);
      for (double& sum : sums) sum = sum / divisors.row - total / (2 * divisors.all);
    }
    // Each panel of a wave has its own sum, so that the order of additions is fixed.
    const Index size = ssize(products.inner);
    const Index wave = std::clamp<Index>(4 * 1024 * 1024 / size, 1, 64);
    for (Index first = 0; first < panels_.size(); first += wave) {
      std::vector<Vector> parts(std::min(wave, panels_.size() - first));
      team_.run(ssize(parts), operations_,
                [&](Index task, int worker) { parts[task] = multiply(first + task, worker); });
      for (const Vector& part : parts) add_scaled(1, part.data(), products.inner.data(), size);
    }
    return products;
  }

 private:
  double* tiles(Index left, Index right, int worker) {
    if (worker == 0) team_.poll();
    panels_.distances(left, right, tiles_[worker].data());
    return tiles_[worker].data();
  }

  void sum_rows(Index left, int worker) {
    for (Index right = 0; right < panels_.size(); ++right) {
      const double* distances = tiles(left, right, worker);
      for (Index m = 0; m < n_views_; ++m) {
        for (Index i = 0; i < panels_.count(left); ++i) {
          const double* row = distances + m * kPairTile + i * kSide;
          offsets_[m][left * kSide + i] += std::reduce(row, row + panels_.count(right));
        }
      }
    }
  }

  // A panel's part in the products: its tiles up to the diagonal, and their mirror images.
  Vector multiply(Index left, int worker) {
    Vector sum(n_views_ * n_views_);
    Vector term(sum.size());
    for (Index right = 0; right <= left; ++right) {
      double* distances = tiles(left, right, worker);
      for (Index m = 0; m < n_views_; ++m)
        centre(offsets_[m], left, right, distances + m * kPairTile);
      gram(distances, n_views_, kPairTile, term.data(), n_views_);
      add_scaled(right == left ? 1 : 2, term.data(), sum.data(), ssize(sum));
    }
    return sum;
  }

  void centre(const Vector& offsets, Index left, Index right, double* tile) const {
    const Index rows = panels_.count(left);
    const Index columns = panels_.count(right);
    for (Index i = 0; i < rows; ++i) {
      double* row = tile + i * kSide;
      const double own = offsets[left * kSide + i];
      for (Index j = 0; j < columns; ++j) row[j] -= own + offsets[right * kSide + j];
      std::fill(row + columns, row + kSide, 0.0);
      if (bias_corrected_ && left == right) row[i] = 0;
    }
    std::fill(tile + rows * kSide, tile + kPairTile, 0.0);
  }

  Panels panels_;
  Index n_views_;
  bool bias_corrected_;
  double operations_;
  Team& team_;
  std::vector<Vector> tiles_;    // By worker.
  std::vector<Vector> offsets_;  // By view.
};

// The sorted route has to expand the products, and pays for the cancellation with extra digits.
using Wide = long double;
constexpr Wide kWideEpsilon = std::numeric_limits<Wide>::epsilon();

// A scalar view: its order, and the row sums of its distances.
struct Line {
  Line() = default;
  explicit Line(Values x) : values(x), order(x.size()), ranks(x.size()), sums(x.size()) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [x](Index i) { return x[i]; });
    Wide above_less_below = std::accumulate(x.begin(), x.end(), Wide{0});
    for (std::int32_t rank = 0; rank < ssize(x); ++rank) {
      const Index i = order[rank];
      ranks[i] = rank;
      sums[i] = above_less_below + Wide{x[i]} * (2 * Index{rank} - ssize(x));
      above_less_below -= 2 * x[i];
      total += sums[i];
    }
  }

  Values values;
  Indices order;
  Indices ranks;
  std::vector<Wide> sums;
  Wide total = 0;
};

// Enough about a set of points to add up (x - x_i)(y - y_i) over it.
struct Moments {
  void operator+=(const Moments& other) {
    count += other.count;
    x += other.x;
    y += other.y;
    xy += other.xy;
  }
  [[nodiscard]] Wide around(const Moments& point) const {
    return count * point.xy - point.x * y - point.y * x + xy;
  }

  Wide count = 0;
  Wide x = 0;
  Wide y = 0;
  Wide xy = 0;
};

// The sum of |x_i - x_j| |y_i - y_j| (Huo and Szekely 2016). Points come in order of x, and a
// Fenwick tree over the ranks of y tells which of the earlier ones lie below.
Wide uncentred_product(const Line& x, const Line& y) {
  std::vector<Moments> tree(x.values.size() + 1);
  Moments earlier;
  Wide sum = 0;
  for (const Index i : x.order) {
    const Moments point{1, x.values[i], y.values[i], Wide{x.values[i]} * y.values[i]};
    Moments below;
    for (std::size_t node = y.ranks[i]; node > 0; node &= node - 1U) below += tree[node];
    sum += 2 * below.around(point) - earlier.around(point);
    for (std::size_t node = y.ranks[i] + 1; node < tree.size(); node += node & -node)
      tree[node] += point;
    earlier += point;
  }
  return 2 * sum;
}

// Scalar views, in time n log n.
Products sorted_products(Values columns, Index n, bool bias_corrected, Team& team) {
  const Index n_views = ssize(columns) / n;
  const Divisors divisors(static_cast<double>(n), bias_corrected);
  const double operations = 100 * static_cast<double>(ssize(columns));
  std::vector<Line> lines(n_views);
  team.run(n_views, operations, [&](Index m, int) { lines[m] = Line(columns.subspan(m * n, n)); });
  Products products(n_views);
  team.run(n_views * n_views, operations * static_cast<double>(n_views), [&](Index pair, int) {
    const Index a = pair / n_views;
    const Index b = pair % n_views;
    if (a > b) return;
    const Line& x = lines[a];
    const Line& y = lines[b];
    const Wide whole = uncentred_product(x, y);
    const Wide rows = std::inner_product(x.sums.begin(), x.sums.end(), y.sums.begin(), Wide{0});
    products.inner[pair] =
        static_cast<double>(whole - 2 * rows / divisors.row + x.total * y.total / divisors.all);
    if (a == b) products.noise[a] = static_cast<double>(whole * n * kWideEpsilon);
  });
  return products;
}

}  // namespace

Vector squared_distance_correlations(Values columns, Index n, Positions widths, bool bias_corrected,
                                     Team& team) {
  const Index n_views = ssize(widths);
  const Index depth = std::reduce(widths.begin(), widths.end(), Index{0});
  require(n >= (bias_corrected ? 4 : 1), n, " samples are too few for a distance correlation");
  require(n_views > 0 && std::ranges::min(widths) > 0 && depth * n == ssize(columns),
          "the views' widths must be positive and add up to the number of columns");
  require_memory(48 * (square(static_cast<double>(n_views)) + static_cast<double>(depth * n)),
                 "The distance correlations", "Use fewer views or rows.");
  auto products = depth == n_views && n >= kSortFrom
                      ? sorted_products(columns, n, bias_corrected, team)
                      : TiledProducts(columns, n, widths, bias_corrected, team).compute();
  Vector& inner = products.inner;
  Vector scales(n_views);
  for (Index m = 0; m < n_views; ++m) {
    const double own = inner[m * n_views + m];
    scales[m] = own > products.noise[m] ? 1 / std::sqrt(own) : 0;
  }
  for (Index a = 0; a < n_views; ++a) {
    for (Index b = a; b < n_views; ++b) {
      const double cosine = std::clamp(inner[a * n_views + b] * scales[a] * scales[b], -1.0, 1.0);
      inner[a * n_views + b] = inner[b * n_views + a] = cosine;
    }
  }
  return std::move(inner);
}

}  // namespace lindep
