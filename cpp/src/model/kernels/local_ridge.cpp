#include "model/kernels/local_ridge.hpp"

#include "numeric/cholesky.hpp"
#include "numeric/elementary.hpp"

namespace lindep {
namespace {

constexpr double kRidge = 0.1;

// The logarithm of the factor on a member's own sharpness has a normal prior of this precision, on
// a grid of these values.
constexpr double kSharpnessPrecision = 4;
constexpr std::array kLogFactors{-1.5, -1.1, -0.75, -0.45, -0.15, 0.15, 0.45};

double kernel_of(Shape shape, double d) {
  return shape == Shape::cauchy ? 1 / (1 + d) : exp_negative(-d);
}

}  // namespace

LocalRidge::LocalRidge(const Pool& pool, Arena& arena) : pool_(pool) {
  Index n_dims = 0;
  for (const Pool::View& view : pool.views) n_dims = std::max(n_dims, view.centres->n_dense_dims());
  const Index n_centres = round_up(ssize(pool.labels), kPanelWidth);
  point_ = arena.take<double>(2 * n_dims);
  coordinates_ = arena.take<float>(n_centres);
  distances_ = arena.take<double>(n_centres);
  nearest_ = arena.take<std::int32_t>(n_centres);
  system_ = arena.take<double>(kNeighbours * kNeighbours);
  solved_ = arena.take<double>(kNeighbours);
}

double LocalRidge::find_neighbours(const Centres& centres, const Vector& weights) {
  const Index m = centres.size();
  std::fill_n(distances_, m, 0.0);
  double variance = 0;
  for (Index k = 0; k < centres.n_dims(); ++k) {
    if (std::isnan(point_[k]) || weights[k] == 0) continue;
    centres.read_dimension(k, coordinates_);
    variance += vectorized(
        [m, c = coordinates_, d = distances_, x = point_[k], w = weights[k]]() LINDEP_INLINE {
          double sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum, squares)
          for (Index j = 0; j < m; ++j) {
            const double value = c[j];
            d[j] += w * square(x - value);
            sum += value;
            squares += square(value);
          }
          return w * (squares - sum * sum / static_cast<double>(m)) / static_cast<double>(m);
        });
  }
  Index n_present = 0;
  for (std::int32_t j = 0; j < m; ++j) {
    if (centres.has(j)) nearest_[n_present++] = j;
  }
  n_ = std::min(n_present, kNeighbours);
  std::partial_sort(nearest_, nearest_ + n_, nearest_ + n_present, [&](Index a, Index b) {
    return std::pair(distances_[a], a) < std::pair(distances_[b], b);
  });
  return variance > 1e-12 && variance < 1e30 && n_ > 0 ? 1 / (2 * variance) : 0;
}

void LocalRidge::write_scores(const double* by_neighbour, double* line) const {
  std::fill_n(line, pool_.n_classes(), 0.0);
  for (Index j = 0; j < n_; ++j) line[pool_.labels[nearest_[j]]] += by_neighbour[j];
}

// The posterior mean of the factor's logarithm. Without neighbour i, the others get the
// coefficients -inverse(K)[i, :] / inverse(K)[i, i].
double LocalRidge::sharpness(double temperature, double* line) {
  const Index n_classes = pool_.n_classes();
  std::array<double, kLogFactors.size()> losses;
  std::ranges::transform(kLogFactors, losses.begin(),
                         [](double t) { return kSharpnessPrecision * t * t / 2; });
  for (Index i = 0; i < n_ / 3; ++i) {
    std::fill_n(solved_, n_, 0.0);
    solved_[i] = 1;
    solve_in_place(system_, n_, solved_);
    const double unit = -1 / (std::exchange(solved_[i], 0) * temperature);
    write_scores(solved_, line);
    const double top = unit * *std::min_element(line, line + n_classes);
    for (Index g = 0; g < ssize(losses); ++g) {
      const double factor = std::exp(kLogFactors[g]);
      double total = 0;
      for (Index l = 0; l < n_classes; ++l) total += exp_negative(factor * (unit * line[l] - top));
      losses[g] += std::log(total) + factor * (top - unit * line[pool_.labels[nearest_[i]]]);
    }
  }
  double mass = 0, mean = 0;
  for (Index g = 0; g < ssize(losses); ++g) {
    const double weight = std::exp(std::ranges::min(losses) - losses[g]);
    mass += weight;
    mean += weight * kLogFactors[g];
  }
  return std::exp(mean / mass);
}

void LocalRidge::write_logits(const Pool::Member& member, const MatrixView& x, Index row,
                              double* line) {
  const Pool::View& view = pool_.views[member.view];
  const Centres& centres = *view.centres;
  const Vector& weights = centres.metrics()[member.metric].weights;
  view.numbers().read_point(x, view.columns, row, point_);
  std::fill_n(line, pool_.n_classes(), NAN);
  const double scale = find_neighbours(centres, weights);
  if (scale == 0) return;

  std::fill_n(system_, n_ * n_, 0.0);
  for (Index k = 0; k < centres.n_dims(); ++k) {
    if (std::isnan(point_[k]) || weights[k] == 0) continue;
    for (Index j = 0; j < n_; ++j) solved_[j] = centres.coordinate(nearest_[j], k);
    vectorized([n = n_, c = solved_, out = system_, w = scale * weights[k]]() LINDEP_INLINE {
      for (Index i = 1; i < n; ++i) {
#pragma omp simd
        for (Index j = 0; j < i; ++j) out[i * n + j] += w * square(c[i] - c[j]);
      }
    });
  }
  for (Index i = 0; i < n_; ++i) {
    for (double& entry : std::span(system_ + i * n_, i)) entry = kernel_of(member.shape, entry);
    system_[i * n_ + i] = 1 + kRidge;
  }
  if (!factor_in_place(system_, n_)) return;
  const double factor = sharpness(member.temperature, line);
  for (Index j = 0; j < n_; ++j)
    solved_[j] = factor * kernel_of(member.shape, scale * distances_[nearest_[j]]);
  solve_in_place(system_, n_, solved_);
  write_scores(solved_, line);
}

}  // namespace lindep
