#include "fit/fusion/log_loss.hpp"

#include <cmath>

#include "linalg/dense.hpp"
#include "numeric/elementary.hpp"

namespace lindep {
namespace {

// With more classes, the offsets' block of the Hessian would cost more than the rest of a pass. It
// is a graph Laplacian, so twice its diagonal bounds it from above, and stands in for it.
constexpr Index kMaxCoupledClasses = 128;

// The rows are summed in parts, which threads can share. Each part has a Hessian of its own.
Index most_parts(Index n_sources, Index n_classes) {
  return std::clamp<Index>((Index{1} << 21U) / (n_sources * (n_sources + n_classes)), 1, 32);
}

// The targets are `trust` at the label, plus `doubt`.
struct Smoothing {
  double trust;
  Vector doubt;
};

// Two rows' worth by the classes' shares, so that it does not move the offsets.
Smoothing by_shares(const Outcomes& outcomes) {
  const double mass = std::reduce(outcomes.costs.begin(), outcomes.costs.end());
  const double doubt = 2 / static_cast<double>(outcomes.labels.size() + 2);
  Smoothing smoothing{1 - doubt, Vector(outcomes.log_priors.size())};
  for (Index i = 0; i < ssize(outcomes.labels); ++i)
    smoothing.doubt[outcomes.labels[i]] += doubt * outcomes.costs[i] / mass;
  return smoothing;
}

// One row's worth, spread evenly over the other classes.
Smoothing evenly(const Outcomes& outcomes) {
  const auto n_classes = static_cast<double>(outcomes.log_priors.size());
  const double each = 1 / (effective_size(outcomes.costs) + 2) / (n_classes - 1);
  return {1 - n_classes * each, Vector(outcomes.log_priors.size(), each)};
}

// The loss and its derivatives, summed over some rows.
struct Expansion {
  Expansion(Index n_sources, Index n_classes, bool couples_offsets)
      : by_weight(n_sources),
        by_offset(n_classes),
        weights(n_sources * n_sources),
        mixed(n_sources * n_classes),
        diagonal(n_classes),
        outer(couples_offsets ? n_classes * n_classes : 0) {}

  void add(const Expansion& other) {
    loss += other.loss;
    for (const auto part : {&Expansion::by_weight, &Expansion::by_offset, &Expansion::weights,
                            &Expansion::mixed, &Expansion::diagonal, &Expansion::outer})
      add_scaled(1, (other.*part).data(), (this->*part).data(), ssize(this->*part));
  }

  double loss = 0;
  Vector by_weight, by_offset;  // The gradient.
  Vector weights;               // The Hessian's M by M block: its upper triangle.
  Vector mixed;                 // Its M by L block.
  Vector diagonal;              // Of its L by L block.
  Vector outer;                 // The sum of c p p', which is minus that block off the diagonal.
};

// A block of rows is held class by class, so that every loop runs along the rows, however few the
// classes are.
class LogLoss {
 public:
  LogLoss(std::span<const ClassScores> scores, const Outcomes& outcomes, bool has_offsets)
      : scores_(scores),
        outcomes_(outcomes),
        n_classes_(ssize(outcomes.log_priors)),
        has_offsets_(has_offsets),
        cost_scale_(effective_size(outcomes.costs) /
                    std::reduce(outcomes.costs.begin(), outcomes.costs.end())),
        smoothing_(has_offsets ? by_shares(outcomes) : evenly(outcomes)) {}

  [[nodiscard]] Expansion expand(const LogLossFit& at, Team& team) const {
    const Index n = ssize(outcomes_.labels);
    const Index row_size = ssize(scores_) * n_classes_;
    const Index block = std::clamp<Index>(round_up(8192 / row_size, 16), 16, kMaxBlock);
    const Index per_task =
        round_up(std::max(ceil_div(n, most_parts(ssize(scores_), n_classes_)), 4 * block), block);
    std::vector<Expansion> parts;
    while (ssize(parts) * per_task < n)
      parts.emplace_back(ssize(scores_), n_classes_,
                         has_offsets_ && n_classes_ <= kMaxCoupledClasses);
    team.run_blocks(n, per_task, static_cast<double>(8 * n * row_size),
                    [&](Index begin, Index end, int worker) {
                      const Buffer<double> scratch((row_size + n_classes_) * block);
                      for (Index first = begin; first < end; first += block) {
                        add_rows(at, first, std::min(block, end - first), parts[begin / per_task],
                                 scratch.data());
                        if (worker == 0) team.poll();
                      }
                    });
    for (Index part = 1; part < ssize(parts); ++part) parts[0].add(parts[part]);
    return std::move(parts[0]);
  }

 private:
  static constexpr Index kMaxBlock = 256;
  using Row = std::array<double, kMaxBlock>;

  void add_rows(const LogLossFit& at, Index first, Index count, Expansion& sum, double* p) const {
    const Index n_sources = ssize(scores_);
    const Index size = count * n_classes_;
    double* z = p + size;
    Row costs;
    for (Index i = 0; i < count; ++i) costs[i] = cost_scale_ * outcomes_.costs[first + i];
    for (Index l = 0; l < n_classes_; ++l)
      std::fill_n(p + l * count, count, at.offsets[l] + outcomes_.log_priors[l]);
    for (Index m = 0; m < n_sources; ++m) {
      for (Index l = 0; l < n_classes_; ++l) {
        for (Index i = 0; i < count; ++i) z[m * size + l * count + i] = scores_[m](first + i, l);
      }
      add_scaled(at.weights[m], z + m * size, p, size);
    }
    sum.loss -= against_targets(first, count, costs, p);
    sum.loss += to_probabilities(count, costs, p);
    for (Index m = 0; m < n_sources; ++m) {
      sum.by_weight[m] -= against_targets(first, count, costs, z + m * size);
      add_source(m, count, costs, p, z + m * size, sum);
    }
    if (has_offsets_) add_offsets(first, count, costs, p, sum);
    if (n_sources == 1 && sum.outer.empty()) return;

    // Both dense blocks of the Hessian are Gram matrices.
    vectorized([=, n_classes = n_classes_, cost = costs.data()]() LINDEP_INLINE {
      Row roots;
      for (Index l = 0; l < n_classes && n_sources > 1; ++l) {
        for (Index i = 0; i < count; ++i) roots[i] = std::sqrt(cost[i] * p[l * count + i]);
        for (Index m = 0; m < n_sources; ++m) {
          for (Index i = 0; i < count; ++i) z[m * size + l * count + i] *= roots[i];
        }
      }
      for (Index i = 0; i < count; ++i) roots[i] = std::sqrt(cost[i]);
      for (Index l = 0; l < n_classes; ++l) {
        for (Index i = 0; i < count; ++i) p[l * count + i] *= roots[i];
      }
    });
    if (n_sources > 1) add_gram(z, n_sources, size, sum.weights.data(), n_sources);
    if (!sum.outer.empty()) add_gram(p, n_classes_, count, sum.outer.data(), n_classes_);
  }

  // The sum over the rows of c (t . values).
  double against_targets(Index first, Index count, const Row& costs, const double* values) const {
    return vectorized([=, n_classes = n_classes_, cost = costs.data(),
                       doubt = smoothing_.doubt.data(), trust = smoothing_.trust,
                       labels = &outcomes_.labels[first]]() LINDEP_INLINE {
      Row sums;
      for (Index i = 0; i < count; ++i) sums[i] = trust * values[labels[i] * count + i];
      for (Index l = 0; l < n_classes; ++l) {
        for (Index i = 0; i < count; ++i) sums[i] += doubt[l] * values[l * count + i];
      }
      return dot(cost, sums.data(), count);
    });
  }

  // Turns the logits into probabilities, and returns the sum of c log sum exp.
  double to_probabilities(Index count, const Row& costs, double* p) const {
    return widely_vectorized([=, n_classes = n_classes_, cost = costs.data()]() LINDEP_INLINE {
      Row tops;
      Row totals;
      std::copy_n(p, count, tops.begin());
      std::fill_n(totals.begin(), count, 0.0);
      for (const double* f = p; f < p + n_classes * count; f += count) {
        for (Index i = 0; i < count; ++i) tops[i] = f[i] > tops[i] ? f[i] : tops[i];
      }
      for (double* f = p; f < p + n_classes * count; f += count) {
        for (Index i = 0; i < count; ++i) totals[i] += f[i] = exp_negative(f[i] - tops[i]);
      }
      for (Index i = 0; i < count; ++i) {
        tops[i] += log_positive(totals[i]);
        totals[i] = 1 / totals[i];
      }
      // Far smaller probabilities would only make slow, subnormal products.
      for (double* f = p; f < p + n_classes * count; f += count) {
        for (Index i = 0; i < count; ++i) f[i] = f[i] > 1e-100 ? f[i] * totals[i] : 0;
      }
      return dot(cost, tops.data(), count);
    });
  }

  // Centres a source's scores under p. The Hessian in w is their covariance.
  void add_source(Index m, Index count, const Row& costs, const double* p, double* z,
                  Expansion& sum) const {
    const double variance =
        vectorized([=, n_classes = n_classes_, cost = costs.data(), gradient = &sum.by_weight[m],
                    mixed = &sum.mixed[m * n_classes_]]() LINDEP_INLINE {
          Row means;
          std::fill_n(means.begin(), count, 0.0);
          for (Index e = 0; e < n_classes * count; e += count) {
            for (Index i = 0; i < count; ++i) means[i] += p[e + i] * z[e + i];
          }
          *gradient += dot(cost, means.data(), count);
          double squares = 0;
          for (Index l = 0, e = 0; l < n_classes; ++l, e += count) {
            double total = 0;
#pragma omp simd reduction(+ : total, squares)
            for (Index i = 0; i < count; ++i) {
              const double centred = z[e + i] -= means[i];
              total += cost[i] * p[e + i] * centred;
              squares += cost[i] * p[e + i] * centred * centred;
            }
            mixed[l] += total;
          }
          return squares;
        });
    if (scores_.size() == 1) sum.weights[0] += variance;
  }

  void add_offsets(Index first, Index count, const Row& costs, const double* p,
                   Expansion& sum) const {
    vectorized([&, count, cost = costs.data()]() LINDEP_INLINE {
      const double mass = std::reduce(cost, cost + count);
      for (Index l = 0; l < n_classes_; ++l) {
        const double* share = p + l * count;
        double total = 0;
        double variance = 0;
#pragma omp simd reduction(+ : total, variance)
        for (Index i = 0; i < count; ++i) {
          total += cost[i] * share[i];
          variance += cost[i] * share[i] * (1 - share[i]);
        }
        sum.by_offset[l] += total - mass * smoothing_.doubt[l];
        sum.diagonal[l] += variance;
      }
    });
    for (Index i = 0; i < count; ++i)
      sum.by_offset[outcomes_.labels[first + i]] -= costs[i] * smoothing_.trust;
  }

  std::span<const ClassScores> scores_;
  Outcomes outcomes_;
  Index n_classes_;
  bool has_offsets_;
  double cost_scale_;
  Smoothing smoothing_;
};

void add_penalty(LogLossFit& at, std::span<const WeightPrior> priors, double offset_precision,
                 Expansion& sum) {
  at.penalty = 0;
  for (Index m = 0; m < ssize(priors); ++m) {
    const auto [mean, precision] = priors[m];
    if (std::isinf(precision)) continue;
    at.penalty += precision * square(at.weights[m] - mean) / 2;
    sum.by_weight[m] += precision * (at.weights[m] - mean);
    sum.weights[m * ssize(priors) + m] += precision;
  }
  sum.loss += at.penalty;
  if (std::isinf(offset_precision)) return;
  sum.loss += offset_precision * dot(at.offsets, at.offsets) / 2;
  add_scaled(offset_precision, at.offsets.data(), sum.by_offset.data(), ssize(at.offsets));
}

// In place, solves the offsets' block of the Hessian for each line of `sides`.
void solve_offsets(const Expansion& sum, double precision, Vector& sides, Team& team) {
  const Index n = ssize(sum.diagonal);
  if (sum.outer.empty()) {
    for (Index e = 0; e < ssize(sides); ++e) sides[e] /= 2 * sum.diagonal[e % n] + precision;
    return;
  }
  Cholesky block(n);
  block.resize(n);
  for (Index l = 0; l < n; ++l) {
    for (Index r = l; r < n; ++r) block(l, r) = -sum.outer[l * n + r];
    block(l, l) = sum.diagonal[l] + precision;
  }
  require(block.factor(1e-12, team), "the scores or the weights are too large to fit offsets");
  for (Index e = 0; e < ssize(sides); e += n) block.solve(&sides[e]);
}

// The d that minimises g . d + d' H d / 2 with w + d >= 0, by coordinate descent. Updates g.
Vector bounded_step(const Vector& hessian, Vector& gradient, const Vector& weights,
                    std::span<const WeightPrior> priors) {
  const Index n = ssize(weights);
  Vector step(n);
  double gained = 0;
  for (int sweep = 0; sweep < 2000; ++sweep) {
    double gain = 0;
    for (Index m = 0; m < n; ++m) {
      const double curvature = hessian[m * n + m];
      if (std::isinf(priors[m].precision) || !(curvature > 0)) continue;
      const double change = std::max(-gradient[m] / curvature, -(weights[m] + step[m]));
      step[m] += change;
      add_scaled(change, &hessian[m * n], gradient.data(), n);
      gain += curvature * square(change);
    }
    gained += gain;
    if (gain <= 1e-12 * gained) break;
  }
  return step;
}

// Newton's step. Its `loss` is the slope along it.
LogLossFit newton_step(const Expansion& sum, const LogLossFit& at,
                       std::span<const WeightPrior> priors, double offset_precision, Team& team) {
  const Index n_sources = ssize(at.weights);
  const Index n_classes = ssize(at.offsets);
  Vector solved = sum.mixed;  // A line for each source, and one for the gradient.
  solved.insert(solved.end(), sum.by_offset.begin(), sum.by_offset.end());
  solve_offsets(sum, offset_precision, solved, team);
  const auto coupling = [&](Index m, Index line) {
    return dot(&sum.mixed[m * n_classes], &solved[line * n_classes], n_classes);
  };
  Vector schur = sum.weights;
  Vector gradient = sum.by_weight;
  for (Index m = 0; m < n_sources; ++m) {
    gradient[m] -= coupling(m, n_sources);
    for (Index k = m; k < n_sources; ++k)
      schur[k * n_sources + m] = schur[m * n_sources + k] -= coupling(m, k);
  }
  LogLossFit step{bounded_step(schur, gradient, at.weights, priors), Vector(n_classes)};
  for (Index m = 0; m <= n_sources; ++m) {
    add_scaled(m < n_sources ? -step.weights[m] : -1, &solved[m * n_classes], step.offsets.data(),
               n_classes);
  }
  step.loss = dot(sum.by_weight, step.weights) + dot(sum.by_offset, step.offsets);
  return step;
}

LogLossFit moved(LogLossFit from, const LogLossFit& step, double length) {
  add_scaled(length, step.offsets.data(), from.offsets.data(), ssize(step.offsets));
  for (Index m = 0; m < ssize(step.weights); ++m) {
    const double weight = from.weights[m] + length * step.weights[m];
    from.weights[m] = weight > 1e-12 * from.weights[m] ? weight : 0;
  }
  return from;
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

double fit_temperature(ClassScores scores, const Outcomes& outcomes) {
  const Index n_classes = ssize(outcomes.log_priors);
  double spread = 0;  // The mean size of the label's lead over the other classes.
  for (Index j = 0; j < ssize(outcomes.labels); ++j) {
    double lead = 0;
    for (Index l = 0; l < n_classes; ++l) lead += scores(j, outcomes.labels[j]) - scores(j, l);
    spread += outcomes.costs[j] * std::abs(lead);
  }
  spread /= std::reduce(outcomes.costs.begin(), outcomes.costs.end()) *
            static_cast<double>(n_classes - 1);
  if (!(spread > 1e-150 && spread < 1e150)) return std::isnormal(spread) ? spread : 1;
  Team serial;
  const WeightPrior flat{4 / spread, 0};
  const double sharpness =
      fit_log_loss({&scores, 1}, outcomes, {&flat, 1}, HUGE_VAL, serial).weights[0];
  return 1 / std::clamp(sharpness, 1e-3 / spread, 1e4 / spread);
}

double log_loss_bytes(Index n_sources, Index n_classes) {
  const auto per_part = static_cast<double>(n_sources * (n_sources + n_classes) * sizeof(double));
  return static_cast<double>(most_parts(n_sources, n_classes) + 2) * per_part;
}

LogLossFit fit_log_loss(std::span<const ClassScores> scores, const Outcomes& outcomes,
                        std::span<const WeightPrior> priors, double offset_precision, Team& team) {
  constexpr int kMaxPasses = 100;
  const bool has_offsets = std::isfinite(offset_precision);
  const LogLoss loss(scores, outcomes, has_offsets);
  const auto expand = [&](LogLossFit& at) {
    Expansion sum = loss.expand(at, team);
    add_penalty(at, priors, offset_precision, sum);
    at.loss = sum.loss;
    return sum;
  };
  LogLossFit best{{}, Vector(outcomes.log_priors.size())};
  for (const WeightPrior& prior : priors) best.weights.push_back(prior.mean);
  Expansion sum = expand(best);
  // The loss is a sum over rows, so a gain far below 1 is far below the sampling error.
  const double tolerance = has_offsets && sum.outer.empty() ? 1e-2 : 1e-6;
  LogLossFit step = newton_step(sum, best, priors, offset_precision, team);
  double length = 1;
  for (int pass = 1; pass < kMaxPasses && -length * step.loss > tolerance; ++pass) {
    LogLossFit trial = moved(best, step, length);
    sum = expand(trial);
    if (trial.loss <= best.loss + 0.1 * length * step.loss) {
      best = std::move(trial);
      step = newton_step(sum, best, priors, offset_precision, team);
      length = 1;
    } else {
      length /= 3;
    }
  }
  return length == 1 && -step.loss <= tolerance ? moved(best, step, 1) : best;
}

}  // namespace lindep
