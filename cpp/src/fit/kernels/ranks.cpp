#include "fit/kernels/ranks.hpp"

#include <set>

#include "fit/defaults.hpp"
#include "linalg/dense.hpp"
#include "numeric/elementary.hpp"
#include "numeric/minimize.hpp"
#include "numeric/vectors.hpp"

namespace lindep {
namespace {

using Dim = RankEmbedding::Dim;

// From a column's observed values. Its coordinate is a mean of the value, its rank, and its rank
// among the distinct values, which spreads out the few that are not zero. The second and the last
// but one distinct value are among the knots, so that a code such as -999 distorts no other value.
Dim fit_number(std::int32_t slot, Vector values) {
  constexpr Index kSteps = 16;
  constexpr Index kProbes = 256;
  std::ranges::sort(values);
  Vector distinct;
  std::ranges::unique_copy(values, std::back_inserter(distinct));
  std::set<double> knots{distinct[std::min<Index>(1, ssize(distinct) - 1)],
                         distinct[std::max<Index>(ssize(distinct) - 2, 0)]};
  for (Index i = 0; i <= kSteps; ++i) {
    for (const Vector* sorted : {&values, &distinct})
      knots.insert((*sorted)[i * (ssize(*sorted) - 1) / kSteps]);
  }
  Dim dim{Dim::Kind::number, slot, {knots.begin(), knots.end()}, Vector(knots.size())};
  const auto add = [&](double limit, auto scale) {
    Vector probes(kProbes);
    for (Index i = 0; i < kProbes; ++i)
      probes[i] = scale(values[i * (ssize(values) - 1) / (kProbes - 1)]);
    const double mean = std::reduce(probes.begin(), probes.end()) / kProbes;
    for (double& probe : probes) probe -= mean;
    const double unit = to_unit(dot(probes, probes) / kProbes);
    for (Index i = 0; i < ssize(knots); ++i)
      dim.values[i] += std::clamp((scale(dim.knots[i]) - mean) * unit, -limit, limit) / 3;
  };
  const auto rank_in = [](const Vector& sorted) {
    return [&sorted](double value) {
      const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
      return static_cast<double>((first - sorted.begin()) + (last - sorted.begin()));
    };
  };
  add(4, [size = std::max({-values.front(), values.back(), 1e-300})](double value) {
    return value / size;
  });
  add(4, rank_in(values));
  add(8, rank_in(distinct));
  return dim;
}

// The negative log marginal likelihood, with the scale of the targets profiled out. The unknowns
// are logarithms: of a common factor, of the ridge, and of each weight's own factor. A few steps
// find them only roughly, so single precision serves.
class MarginalLikelihood {
 public:
  MarginalLikelihood(const Points& points, const Embedding& embedding, Positions rows,
                     const Samples& samples, Team& team)
      : n_(ssize(rows)),
        n_dims_(points.n_dims),
        team_(team),
        variances_(n_),
        columns_(n_dims_ * n_),
        system_(n_),
        kernel_(n_ * n_),
        inverse_(n_ * n_),
        products_(n_ * n_) {
    const Vector shares = samples.take(rows).class_shares();
    // For two classes, the second indicator is redundant.
    n_targets_ = samples.n_classes == 2 ? 1 : samples.n_classes;
    targets_.resize(n_targets_ * n_);
    for (Index j = 0; j < n_; ++j) {
      variances_[j] = 1 / std::max(samples.weights[rows[j]], 1e-6);
      for (Index l = 0; l < n_targets_; ++l)
        targets_[l * n_ + j] =
            static_cast<float>((samples.labels[rows[j]] == l ? 1 : 0) - shares[l]);
      for (Index k = 0; k < n_dims_; ++k)
        columns_[k * n_ + j] = points.values[rows[j] * n_dims_ + k];
    }
    for (const Dim& dim : dynamic_cast<const RankEmbedding&>(embedding).dims)
      caps_.push_back(dim.kind == Dim::Kind::code ? 1 : 1e30F);
    std::ranges::fill(products_, 2 / static_cast<float>(n_ * n_));
    const Vector means = sums_of_distances();
    unit_ = 1 / std::max(std::reduce(means.begin(), means.end()), 1e-6);
  }

  [[nodiscard]] LearntKernel kernel_at(Values logs) const {
    LearntKernel kernel{Vector(n_dims_), std::exp(logs[1])};
    for (Index k = 0; k < n_dims_; ++k) kernel.weights[k] = unit_ * std::exp(logs[0] + logs[2 + k]);
    return kernel;
  }

  double operator()(Values logs, Vector& gradient) {
    const auto [weights, ridge] = kernel_at(logs);
    fill_system(weights, ridge);
    if (!system_.factor(0, team_)) return HUGE_VAL;
    double log_determinant = 0;
    for (Index j = 0; j < n_; ++j) log_determinant += 2 * std::log(system_(j, j));
    system_.invert(inverse_.data(), products_.data());
    std::vector<float> duals = targets_;
    system_.solve(duals.data(), n_targets_);
    const double misfit = std::inner_product(duals.begin(), duals.end(), targets_.begin(), 1e-12);

    // The loss's derivative in each entry of the system, and then in each distance.
    const auto n_targets = static_cast<double>(n_targets_);
    const Lines<float> by_target{duals.data(), n_targets_, n_};
    add_cross_product(-static_cast<double>(n_) / misfit, by_target, n_, by_target, n_,
                      inverse_.data(), n_);
    gradient[1] = 0;
    for (Index i = 0; i < n_; ++i) {
      gradient[1] += n_targets / 2 * inverse_[i * n_ + i] * ridge * variances_[i];
      for (Index j = i + 1; j < n_; ++j)
        products_[i * n_ + j] = inverse_[i * n_ + j] * kernel_[i * n_ + j];
    }
    const Vector sums = sums_of_distances();
    double loss = n_targets * (static_cast<double>(n_) * std::log(misfit) + log_determinant) / 2;
    gradient[0] = 0;
    for (Index k = 0; k < n_dims_; ++k) {
      gradient[0] -= n_targets * weights[k] * sums[k];
      gradient[2 + k] =
          defaults::kLogWeightPrecision * logs[2 + k] - n_targets * weights[k] * sums[k];
      loss += defaults::kLogWeightPrecision * square(logs[2 + k]) / 2;
    }
    return loss;
  }

 private:
  void fill_system(const Vector& weights, double ridge) {
    system_.resize(n_);
    for (Index i = 0; i < n_; ++i) {
      float* line = &kernel_[i * n_];
      widely_vectorized([&, i, line, n = n_, out = &system_(i, 0)]() LINDEP_INLINE {
        std::fill(line + i, line + n, 0.0F);
        for (Index k = 0; k < n_dims_; ++k) {
          const float* column = &columns_[k * n];
          const float own = column[i];
          const auto weight = static_cast<float>(weights[k]);
          const float cap = caps_[k];
#pragma omp simd
          for (Index j = i; j < n; ++j) line[j] += weight * apart(own, column[j], cap);
        }
#pragma omp simd
        for (Index j = i; j < n; ++j) out[j] = line[j] = exp_negative(-std::min(line[j], 30.0F));
      });
      system_(i, i) += static_cast<float>(ridge * variances_[i]);
    }
  }

  // By dimension, the sum over the pairs above the diagonal of their difference times `products_`.
  [[nodiscard]] Vector sums_of_distances() const {
    Vector sums(n_dims_);
    for (Index i = 0; i < n_; ++i) {
      widely_vectorized([&, i, n = n_, line = &products_[i * n_]]() LINDEP_INLINE {
        for (Index k = 0; k < n_dims_; ++k) {
          const float* column = &columns_[k * n];
          const float own = column[i];
          const float cap = caps_[k];
          float sum = 0;
#pragma omp simd reduction(+ : sum)
          for (Index j = i + 1; j < n; ++j) sum += line[j] * apart(own, column[j], cap);
          sums[k] += sum;
        }
      });
    }
    return sums;
  }

  static LINDEP_INLINE float apart(float a, float b, float cap) {
    return std::abs(a - b) < cap ? std::abs(a - b) : cap;
  }

  Index n_, n_dims_, n_targets_;
  Team& team_;
  double unit_;  // The common weight under which the distances average 1.
  Vector variances_;
  std::vector<float> columns_, targets_, caps_;
  CholeskyOf<float> system_;
  std::vector<float> kernel_, inverse_, products_;
};

}  // namespace

Pool::View fit_ranks(const MatrixView& x, const TrainingData& data, const Reading& reading) {
  const Indices rows = data.samples.take(reading.samples).thinned(2 * defaults::kSampledRows).rows;
  const ColumnSet set(reading.columns);
  const Index width = set.size();
  Vector cells(rows.size() * width);
  for (Index j = 0; j < ssize(rows); ++j) set.read(x, rows[j], &cells[j * width]);

  const auto embedding = std::make_shared<RankEmbedding>();
  embedding->view_ends = reading.view_ends;
  std::set<std::vector<bool>> gap_patterns{std::vector<bool>(rows.size())};
  for (std::int32_t slot = 0; slot < width; ++slot) {
    if (index_of(reading.columns[slot], data.categorical) >= 0) {
      embedding->dims.push_back({Dim::Kind::code, slot});
      continue;
    }
    Vector values;
    std::vector<bool> gaps(rows.size());
    for (Index j = 0; j < ssize(rows); ++j) {
      gaps[j] = std::isnan(cells[j * width + slot]);
      if (!gaps[j]) values.push_back(std::clamp(cells[j * width + slot], -1e307, 1e307));
    }
    if (!values.empty()) embedding->dims.push_back(fit_number(slot, std::move(values)));
    if (gap_patterns.insert(gaps).second) embedding->dims.push_back({Dim::Kind::gap, slot});
  }
  return {reading.view, set, embedding};
}

LearntKernel learn_kernel(const Points& points, const Embedding& embedding, const Samples& samples,
                          const HoldOuts& sets, Team& team) {
  // One row of each group, if there are enough, or the weights would learn to tell the groups
  // apart.
  Indices rows = up_to(samples.size());
  if (ssize(sets.samples) == samples.size() && sets.n_sets() >= defaults::kLearningRows / 10) {
    rows.resize(sets.n_sets());
    for (Index s = 0; s < sets.n_sets(); ++s) rows[s] = sets.set(s).front();
    std::ranges::sort(rows);
  }
  std::erase_if(rows, [&](Index j) { return points.present[j] == 0; });
  if (rows.size() < 2) return {Vector(points.n_dims, 1 / static_cast<double>(points.n_dims)), 1};
  rows.resize(std::min<Index>(ssize(rows), defaults::kLearningRows));
  MarginalLikelihood evidence(points, embedding, rows, samples, team);
  Vector logs(2 + points.n_dims), lows(logs.size(), -6), highs(logs.size(), 6);
  std::tie(lows[0], highs[0]) = std::pair(-2, 2.5);
  std::tie(lows[1], logs[1], highs[1]) = std::tuple(-4.5, -2, 1.5);
  return evidence.kernel_at(
      minimize(std::ref(evidence), logs, lows, highs, defaults::kLearningSteps));
}

}  // namespace lindep
