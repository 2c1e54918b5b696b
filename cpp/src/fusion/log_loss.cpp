#include "fusion/log_loss.hpp"

#include <cmath>

#include "numeric/dense.hpp"
#include "numeric/elementary.hpp"

namespace lindep {
namespace {

// With more classes, the offsets' block of the Hessian would cost more than the rest of a pass. It
// is a graph Laplacian, so twice its diagonal bounds it from above, and stands in for it.
constexpr Index kMaxCoupledClasses = 128;

// The loss and its derivatives, summed over some rows.
struct Expansion {
  Expansion(Index n_sources, Index n_classes)
      : by_weight(n_sources),
        by_offset(n_classes),
        weights(n_sources * n_sources),
        mixed(n_sources * n_classes),
        diagonal(n_classes),
        outer(n_classes <= kMaxCoupledClasses ? n_classes * n_classes : 0) {}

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

class LogLoss {
 public:
  LogLoss(std::span<const Values> scores, const Outcomes& outcomes)
      : scores_(scores), outcomes_(outcomes), n_classes_(ssize(outcomes.log_priors)) {
    const double mass = std::reduce(outcomes.costs.begin(), outcomes.costs.end());
    cost_scale_ = effective_size(outcomes.costs) / mass;
    trust_ = 1 - 2 / static_cast<double>(outcomes.labels.size() + 2);
    doubt_.resize(n_classes_);
    for (Index i = 0; i < ssize(outcomes.labels); ++i)
      doubt_[outcomes.labels[i]] += (1 - trust_) * outcomes.costs[i] / mass;
  }

  [[nodiscard]] Expansion expand(const LogLossFit& at, Team& team) const {
    const Index n = ssize(outcomes_.labels);
    const Index row_size = ssize(scores_) * n_classes_;
    const Index block = std::clamp<Index>(16'384 / row_size, 1, 512);
    const Index per_task = round_up(std::max(ceil_div(n, 32), 4 * block), block);
    std::vector<Expansion> parts(ceil_div(n, per_task), {ssize(scores_), n_classes_});
    team.run_blocks(n, per_task, static_cast<double>(8 * n * row_size),
                    [&](Index begin, Index end, int worker) {
                      Vector scratch;
                      for (Index first = begin; first < end; first += block) {
                        add_rows(at, first, std::min(block, end - first), parts[begin / per_task],
                                 scratch);
                        if (worker == 0) team.poll();
                      }
                    });
    for (Index part = 1; part < ssize(parts); ++part) parts[0].add(parts[part]);
    return std::move(parts[0]);
  }

 private:
  void add_rows(const LogLossFit& at, Index first, Index count, Expansion& sum,
                Vector& scratch) const {
    const Index n_sources = ssize(scores_);
    const Index n_classes = n_classes_;
    const Index size = count * n_classes;
    scratch.resize((3 + n_sources) * size + std::max(sum.weights.size(), sum.outer.size()));
    double* p = scratch.data();
    double* error = p + size;
    double* root = error + size;
    double* centred = root + size;
    double* product = centred + n_sources * size;

    for (Index e = 0; e < size; e += n_classes) {
      for (Index l = 0; l < n_classes; ++l) p[e + l] = at.offsets[l] + outcomes_.log_priors[l];
    }
    for (Index m = 0; m < n_sources; ++m)
      add_scaled(at.weights[m], &scores_[m][first * n_classes], p, size);
    add_loss(first, count, p, error, root, sum);

    // The Hessian in w is the covariance of the scores under p: the Gram matrix of `centred`.
    for (Index m = 0; m < n_sources; ++m) {
      const double* z = &scores_[m][first * n_classes];
      sum.by_weight[m] += dot(error, z, size);
      vectorized([=, out = centred + m * size, mixed = &sum.mixed[m * n_classes]]() LINDEP_INLINE {
        for (Index e = 0; e < size; e += n_classes) {
          double mean = 0;
#pragma omp simd reduction(+ : mean)
          for (Index l = e; l < e + n_classes; ++l) mean += p[l] * z[l];
#pragma omp simd
          for (Index l = 0; l < n_classes; ++l) {
            out[e + l] = root[e + l] * (z[e + l] - mean);
            mixed[l] += root[e + l] * out[e + l];
          }
        }
      });
    }
    std::fill_n(product, std::max(sum.weights.size(), sum.outer.size()), 0.0);
    gram(centred, n_sources, size, product, n_sources);
    add_scaled(1, product, sum.weights.data(), ssize(sum.weights));
    if (sum.outer.empty()) return;
    for (Index i = 0; i < count; ++i) {
      const double factor = std::sqrt(cost_scale_ * outcomes_.costs[first + i]);
      for (Index e = i * n_classes; e < (i + 1) * n_classes; ++e) p[e] *= factor;
    }
    gram_of_columns(p, n_classes, count, product, n_classes);
    add_scaled(1, product, sum.outer.data(), ssize(sum.outer));
  }

  // Turns the logits in `p` into probabilities. Writes c (p - t) and the root of c p.
  void add_loss(Index first, Index count, double* p, double* error, double* root,
                Expansion& sum) const {
    sum.loss += vectorized([=, n_classes = n_classes_, trust = trust_, doubt = doubt_.data(),
                            scale = cost_scale_, costs = &outcomes_.costs[first],
                            labels = &outcomes_.labels[first], by_offset = sum.by_offset.data(),
                            diagonal = sum.diagonal.data()]() LINDEP_INLINE {
      double loss = 0;
      for (Index i = 0; i < count; ++i) {
        double* f = p + i * n_classes;
        double top = f[0];
#pragma omp simd reduction(max : top)
        for (Index l = 0; l < n_classes; ++l) top = f[l] > top ? f[l] : top;
        double aimed = trust * (f[labels[i]] - top);
#pragma omp simd reduction(+ : aimed)
        for (Index l = 0; l < n_classes; ++l) aimed += doubt[l] * (f[l] -= top);
        loss -= scale * costs[i] * aimed;
      }
      for (Index e = 0; e < count * n_classes; ++e) p[e] = exp_negative(p[e]);
      for (Index i = 0, e = 0; i < count; ++i, e += n_classes) {
        const double cost = scale * costs[i];
        double total = 0;
#pragma omp simd reduction(+ : total)
        for (Index l = 0; l < n_classes; ++l) total += p[e + l];
        loss += cost * log_positive(total);
#pragma omp simd
        for (Index l = 0; l < n_classes; ++l) {
          // Far smaller probabilities would only make slow, subnormal products.
          const double share = p[e + l] > 1e-100 ? p[e + l] * (1 / total) : 0;
          p[e + l] = share;
          root[e + l] = cost * share;
          by_offset[l] += error[e + l] = cost * (share - doubt[l]);
          diagonal[l] += cost * share * (1 - share);
        }
        error[e + labels[i]] -= cost * trust;
        by_offset[labels[i]] -= cost * trust;
      }
      for (Index e = 0; e < count * n_classes; ++e) root[e] = std::sqrt(root[e]);
      return loss;
    });
  }

  std::span<const Values> scores_;
  Outcomes outcomes_;
  Index n_classes_;
  double cost_scale_;
  double trust_;  // The targets are this at the label, plus `doubt_`.
  Vector doubt_;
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
  sum.loss += at.penalty + offset_precision * dot(at.offsets, at.offsets) / 2;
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

LogLossFit fit_log_loss(std::span<const Values> scores, const Outcomes& outcomes,
                        std::span<const WeightPrior> priors, double offset_precision, Team& team) {
  constexpr int kMaxPasses = 100;
  const LogLoss loss(scores, outcomes);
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
  const double tolerance = sum.outer.empty() ? 1e-2 : 1e-6;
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
