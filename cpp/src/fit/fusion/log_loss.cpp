#include "fit/fusion/log_loss.hpp"

#include <cmath>

#include "numeric/elementary.hpp"

namespace lindep {
namespace {

// With more classes, the offsets' block of the Hessian would cost more than the rest of a pass.
constexpr Index kMaxCoupledClasses = 128;

// A Hessian from so many rows for each unknown still lets a step gain all but a few percent.
constexpr Index kRowsPerUnknown = 32;
constexpr Index kLeastSampledRows = 8192;

constexpr Index kMostLossRows = 256;
using LossRows = std::array<double, kMostLossRows>;

// The rows of a block, so that its scores stay in the cache between their two uses.
Index rows_per_block(Index n_sources, Index n_classes) {
  return std::clamp<Index>(round_up(24'576 / (n_sources * (n_classes - 1)), 32), 64, kMostLossRows);
}

// Turns a column of logits for each class into probabilities, and writes each row's log sum exp.
LINDEP_INLINE inline void softmax_of_columns(Index count, Index n_classes, double* p,
                                             LossRows& normalisers) {
  LossRows totals;
  std::copy_n(p, count, normalisers.begin());
  std::fill_n(totals.begin(), count, 0.0);
  for (const double* f = p; f < p + n_classes * count; f += count) {
    for (Index i = 0; i < count; ++i)
      normalisers[i] = f[i] > normalisers[i] ? f[i] : normalisers[i];
  }
  for (double* f = p; f < p + n_classes * count; f += count) {
    for (Index i = 0; i < count; ++i) totals[i] += f[i] = exp_negative(f[i] - normalisers[i]);
  }
  for (Index i = 0; i < count; ++i) {
    normalisers[i] += log_positive(totals[i]);
    totals[i] = 1 / totals[i];
  }
  // Far smaller probabilities would only make slow, subnormal products.
  for (double* f = p; f < p + n_classes * count; f += count) {
    for (Index i = 0; i < count; ++i) f[i] = f[i] > 1e-100 ? f[i] * totals[i] : 0;
  }
}

LINDEP_INLINE inline double sum_of_products(const double* x, const double* y, Index n) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index i = 0; i < n; ++i) sum += x[i] * y[i];
  return sum;
}

}  // namespace

double effective_size(Values weights) {
  return square(std::reduce(weights.begin(), weights.end())) / dot(weights, weights);
}

double loss_of_priors(const Outcomes& outcomes) {
  double total = 0;
  for (const double log_prior : outcomes.log_priors) total += std::exp(log_prior);
  const double mass = std::reduce(outcomes.costs.begin(), outcomes.costs.end());
  double loss = std::log(total);
  for (Index i = 0; i < ssize(outcomes.labels); ++i)
    loss -= outcomes.costs[i] / mass * outcomes.log_priors[outcomes.labels[i]];
  return loss * effective_size(outcomes.costs);
}

Vector log_priors(Positions labels, Values weights, Index n_classes) {
  Vector shares(n_classes);
  for (Index j = 0; j < ssize(labels); ++j) shares[labels[j]] += weights[j];
  double rarest = HUGE_VAL;
  for (const double share : shares) rarest = share > 0 ? std::min(rarest, share) : rarest;
  constexpr double kVanishing = 1e-100;
  for (const Index label : labels) shares[label] = std::max(shares[label], kVanishing * rarest);
  for (double& share : shares) share = share > 0 ? share : rarest;
  const double mean = std::reduce(shares.begin(), shares.end()) / static_cast<double>(n_classes);
  // Balanced class weights make the shares equal only up to rounding.
  for (double& share : shares)
    share = std::abs(share / mean - 1) < 1e-10 ? 0 : std::log(share / mean);
  return shares;
}

LogLoss::LogLoss(std::span<const Leads> scores, const Outcomes& outcomes, bool has_offsets)
    : scores_(scores),
      outcomes_(outcomes),
      costs_(outcomes.costs.begin(), outcomes.costs.end()),
      smoothing_(outcomes.n_classes()),
      probabilities_(outcomes.n_rows() * outcomes.n_classes()),
      impurities_(outcomes.n_rows()),
      curvature_{Cholesky(ssize(scores)), {}, {}, {}} {
  const Index n_classes = outcomes.n_classes();
  const double size = effective_size(costs_);
  const double scale = size / std::reduce(costs_.begin(), costs_.end());
  for (double& cost : costs_) cost *= scale;
  if (has_offsets) {  // Two rows' worth by the classes' shares, so that it does not move them.
    const double smoothing = 2 / static_cast<double>(outcomes.n_rows() + 2);
    for (Index i = 0; i < outcomes.n_rows(); ++i)
      smoothing_[outcomes.labels[i]] += smoothing * costs_[i] / size;
    curvature_.mixed.resize(ssize(scores) * n_classes);
    curvature_.diagonal.resize(n_classes);
    curvature_.outer.resize(n_classes <= kMaxCoupledClasses ? n_classes * n_classes : 0);
  } else {  // One row's worth, spread evenly over the other classes.
    std::ranges::fill(smoothing_, 1 / (size + 2) / static_cast<double>(n_classes - 1));
  }
  label_mass_ = 1 - std::reduce(smoothing_.begin(), smoothing_.end());
}

double LogLoss::bytes(Index n_rows, Index n_sources, Index n_classes) {
  const Index per_source = n_sources + (rows_per_block(n_sources, n_classes) + 4) * n_classes;
  return sizeof(double) * (static_cast<double>(n_sources) * static_cast<double>(per_source) +
                           static_cast<double>(n_rows * (n_classes + 4)));
}

LogLoss::Slope LogLoss::slope(Values weights, Values offsets, Team& team) {
  constexpr Index kMostParts = 32;
  const Index n = outcomes_.n_rows();
  const Index n_classes = outcomes_.n_classes();
  const Index block = rows_per_block(ssize(scores_), n_classes);
  const Index per_part = round_up(std::max(ceil_div(n, kMostParts), 4 * block), block);
  std::vector<Slope> parts(ceil_div(n, per_part), {0, Vector(scores_.size()), Vector(n_classes)});
  const auto add_part = [&](Index begin, Index end, int worker) {
    const Buffer<double> scratch(n_classes * block);
    for (Index first = begin; first < end; first += block) {
      add_slope(weights, offsets, first, std::min(block, end - first), parts[begin / per_part],
                scratch.data());
      if (worker == 0) team.poll();
    }
  };
  team.run_blocks(n, per_part, static_cast<double>(4 * n * n_classes * (ssize(scores_) + 4)),
                  add_part);
  Slope& sum = parts.front();
  for (const Slope& part : std::span(parts).subspan(1)) {
    sum.loss += part.loss;
    add_scaled(1, part.by_weight.data(), sum.by_weight.data(), ssize(scores_));
    add_scaled(1, part.by_offset.data(), sum.by_offset.data(), n_classes);
  }
  return std::move(sum);
}

// The scratch holds the logits, then the probabilities, and then c (p - t).
void LogLoss::add_slope(Values weights, Values offsets, Index first, Index count, Slope& sum,
                        double* scratch) {
  const Index n = outcomes_.n_rows();
  const Index n_classes = outcomes_.n_classes();
  const double* costs = &costs_[first];
  const std::int32_t* labels = &outcomes_.labels[first];
  widely_vectorized([&, n, n_classes, count, costs, p = scratch]() LINDEP_INLINE {
    LossRows aimed{};  // Each row's targets dotted with its logits.
    for (Index l = 0; l < n_classes; ++l) {
      double* f = p + l * count;
      std::fill_n(f, count, offsets[l] + outcomes_.log_priors[l]);
      for (Index m = 0; m < ssize(scores_) && l > 0; ++m) {
        const double weight = weights[m];
        const double* z = &scores_[m][(l - 1) * n + first];
        for (Index i = 0; i < count; ++i) f[i] += weight * z[i];
      }
      const double smoothing = smoothing_[l];
      for (Index i = 0; i < count; ++i) aimed[i] += smoothing * f[i];
    }
    for (Index i = 0; i < count; ++i) aimed[i] += label_mass_ * p[labels[i] * count + i];
    LossRows normalisers;
    softmax_of_columns(count, n_classes, p, normalisers);
    for (Index i = 0; i < count; ++i) normalisers[i] -= aimed[i];
    sum.loss += sum_of_products(costs, normalisers.data(), count);

    double* impurities = &impurities_[first];
    std::fill_n(impurities, count, 0.0);
    for (Index l = 0; l < n_classes; ++l) {
      double* column = p + l * count;
      std::copy_n(column, count, &probabilities_[l * n + first]);
      const double smoothing = smoothing_[l];
      for (Index i = 0; i < count; ++i) {
        impurities[i] += costs[i] * column[i] * std::abs(1 - column[i]);
        column[i] -= smoothing;
      }
    }
    for (Index i = 0; i < count; ++i) p[labels[i] * count + i] -= label_mass_;
    for (Index l = 0; l < n_classes; ++l) {
      double* errors = p + l * count;
      sum.by_offset[l] += sum_of_products(costs, errors, count);
      for (Index i = 0; i < count; ++i) errors[i] *= costs[i];
      for (Index m = 0; m < ssize(scores_) && l > 0; ++m)
        sum.by_weight[m] += sum_of_products(errors, &scores_[m][(l - 1) * n + first], count);
    }
  });
}

// A systematic sample, in which a row's chance is its impurity over `step`, and at most 1.
LogLoss::Curvature& LogLoss::curvature(Team& team) {
  const Index n_sources = ssize(scores_);
  const Index n_classes = outcomes_.n_classes();
  const Index wanted = std::max(kLeastSampledRows, kRowsPerUnknown * (n_sources + n_classes));
  const double step =
      outcomes_.n_rows() > wanted
          ? std::reduce(impurities_.begin(), impurities_.end()) / static_cast<double>(wanted)
          : 0;
  Indices rows;
  Vector costs;
  double expected_picks = 0.5;
  for (std::int32_t i = 0; i < outcomes_.n_rows(); ++i) {
    const double chance = impurities_[i] >= step ? 1 : impurities_[i] / step;
    expected_picks += chance;
    if (expected_picks < 1) continue;
    expected_picks -= 1;
    rows.push_back(i);
    costs.push_back(costs_[i] / chance);
  }

  curvature_.weights.resize(n_sources);
  curvature_.weights.zero_rows(0, n_sources);
  for (Vector* part : {&curvature_.mixed, &curvature_.diagonal, &curvature_.outer})
    std::ranges::fill(*part, 0.0);
  const Index block = rows_per_block(n_sources, n_classes);
  const Buffer<double> scratch((n_sources + 4) * n_classes * block);
  for (Index first = 0; first < ssize(rows); first += block) {
    add_curvature(Positions(rows).subspan(first, std::min(block, ssize(rows) - first)),
                  &costs[first], scratch.data());
    team.poll();
  }
  return curvature_;
}

// A row adds the covariance of its scores under p. Welford's recurrence writes that as a sum of
// L - 1 squares: of each class's score, less the mean of the classes before it.
void LogLoss::add_curvature(Positions rows, const double* costs, double* scratch) {
  const Index n = outcomes_.n_rows();
  const Index n_classes = outcomes_.n_classes();
  const Index count = ssize(rows);
  const Index depth = (n_classes - 1) * count;
  double* p = scratch;
  double* shares = p + count + depth;  // Of each later class, among it and those before it.
  double* roots = shares + depth;
  double* z = roots + depth;
  double* terms = z + depth;
  Curvature& sum = curvature_;
  vectorized([=, this, &sum]() LINDEP_INLINE {
    for (Index l = 0; l < n_classes; ++l) {
      for (Index i = 0; i < count; ++i) p[l * count + i] = probabilities_[l * n + rows[i]];
    }
    LossRows before;
    std::copy_n(p, count, before.begin());
    for (Index e = 0; e < depth; e += count) {
      for (Index i = 0; i < count; ++i) {
        shares[e + i] = p[count + e + i] / (before[i] + p[count + e + i] + 1e-300);
        roots[e + i] = std::sqrt(costs[i] * shares[e + i] * before[i]);
        before[i] += p[count + e + i];
      }
    }
    for (Index m = 0; m < ssize(scores_); ++m) {
      LossRows means;
      std::fill_n(means.begin(), count, 0.0);
      for (Index l = 1, e = 0; l < n_classes; ++l, e += count) {
        const double* column = &scores_[m][(l - 1) * n];
        for (Index i = 0; i < count; ++i) z[e + i] = column[rows[i]];
        for (Index i = 0; i < count; ++i) {
          const double change = z[e + i] - means[i];
          terms[m * depth + e + i] = roots[e + i] * change;
          means[i] += shares[e + i] * change;
        }
      }
      for (Index l = 1, e = 0; l < n_classes && !sum.mixed.empty(); ++l, e += count) {
        for (Index i = 0; i < count; ++i) z[e + i] = costs[i] * (z[e + i] - means[i]);
        const double coupling = sum_of_products(p + count + e, z + e, count);
        sum.mixed[m * n_classes + l] += coupling;
        sum.mixed[m * n_classes] -= coupling;
      }
    }
    for (Index i = 0; i < count; ++i) before[i] = std::sqrt(costs[i]);
    for (Index l = 0; l < ssize(sum.diagonal); ++l) {
      double* column = p + l * count;
      for (Index i = 0; i < count; ++i) {
        z[i] = column[i] * (1 - column[i]);
        column[i] *= before[i];
      }
      sum.diagonal[l] += sum_of_products(costs, z, count);
    }
  });
  add_gram(terms, ssize(scores_), depth, &sum.weights(0, 0), sum.weights.stride());
  if (!sum.outer.empty()) add_gram(p, n_classes, count, sum.outer.data(), n_classes);
}

}  // namespace lindep
