#include "fit/fusion/newton.hpp"

#include <cmath>

namespace lindep {
namespace {

bool is_fixed(const WeightPrior& prior) { return std::isinf(prior.precision); }

// The factor is fitted for each set of weights. That leaves the penalty x' P x / 2 on their
// deviations x from the means, with P = diag(precision) - pull pull'.
struct WeightPenalty {
  explicit WeightPenalty(const WeightPriors& priors) {
    double total = priors.factor_precision;
    for (const WeightPrior& prior : priors.each) {
      means.push_back(prior.mean);
      precisions.push_back(is_fixed(prior) ? 0 : prior.precision);
      pull.push_back(precisions.back() * prior.mean);
      total += pull.back() * prior.mean;
    }
    for (double& each : pull) each /= std::sqrt(total);
  }

  // Returns the penalty, and writes its gradient.
  double at(const Vector& weights, Vector& gradient) const {
    Vector x = weights;
    add_scaled(-1, means.data(), x.data(), ssize(x));
    const double along = dot(pull, x);
    gradient.resize(x.size());
    for (Index m = 0; m < ssize(x); ++m) gradient[m] = precisions[m] * x[m] - along * pull[m];
    return dot(gradient, x) / 2;
  }

  [[nodiscard]] double at(const Vector& weights) const {
    Vector gradient;
    return at(weights, gradient);
  }

  Vector means, precisions, pull;
};

}  // namespace

Newton::Newton(std::span<const Leads> scores, const Outcomes& outcomes, double offset_precision,
               Team& team)
    : loss_(scores, outcomes, std::isfinite(offset_precision)),
      offset_precision_(offset_precision),
      team_(team),
      at_{{}, Vector(outcomes.n_classes())},
      offset_block_(0) {}

LogLoss::Slope Newton::evaluate(LogLossFit& at) {
  LogLoss::Slope slope = loss_.slope(at.weights, at.offsets, team_);
  if (std::isfinite(offset_precision_)) {
    slope.loss += offset_precision_ * dot(at.offsets, at.offsets) / 2;
    add_scaled(offset_precision_, at.offsets.data(), slope.by_offset.data(), ssize(at.offsets));
  }
  at.loss = slope.loss;
  return slope;
}

// The offsets' block is a graph Laplacian. So for many classes twice its diagonal, which bounds it
// from above, can stand in for it.
void Newton::solve_offsets(Vector& sides) const {
  const Index n = ssize(at_.offsets);
  if (!curvature_->outer.empty()) return offset_block_.solve(sides.data(), ssize(sides) / n);
  for (Index e = 0; e < ssize(sides); ++e)
    sides[e] /= 2 * curvature_->diagonal[e % n] + offset_precision_;
}

void Newton::take_curvature() {
  const Index n_sources = ssize(at_.weights);
  const Index n = ssize(at_.offsets);
  curvature_ = &loss_.curvature(team_);
  Cholesky& matrix = curvature_->weights;
  const Vector& mixed = curvature_->mixed;
  if (!curvature_->outer.empty()) {
    offset_block_ = Cholesky(n);
    offset_block_.resize(n);
    for (Index l = 0; l < n; ++l) {
      for (Index r = l; r < n; ++r) offset_block_(l, r) = -curvature_->outer[l * n + r];
      offset_block_(l, l) = curvature_->diagonal[l] + offset_precision_;
    }
    require(offset_block_.factor(1e-12, team_),
            "the scores or the weights are too large to fit offsets");
  }
  solved_ = mixed;
  if (!mixed.empty()) solve_offsets(solved_);
  diagonal_.resize(n_sources);
  for (Index m = 0; m < n_sources; ++m) {
    for (Index k = m; k < n_sources && !mixed.empty(); ++k)
      matrix(m, k) -= dot(&mixed[m * n], &solved_[k * n], n);
    diagonal_[m] = matrix(m, m);
    for (Index k = m + 1; k < n_sources; ++k) matrix(k, m) = matrix(m, k);
  }
}

void Newton::take_slope(const LogLoss::Slope& slope) {
  const Index n = ssize(at_.offsets);
  gradient_ = slope.by_weight;
  if (solved_.empty()) return;
  offset_step_ = slope.by_offset;
  solve_offsets(offset_step_);
  offset_gain_ = dot(slope.by_offset, offset_step_);
  for (Index m = 0; m < ssize(gradient_); ++m)
    gradient_[m] -= dot(&solved_[m * n], slope.by_offset.data(), n);
}

double Newton::hessian(Index m, Index k) const {
  return m == k ? diagonal_[m] : curvature_->weights(std::max(m, k), std::min(m, k));
}

Vector Newton::times_hessian(const Vector& x) const {
  Vector product(x.size());
  for (Index m = 0; m < ssize(x); ++m) {
    const double* line = &curvature_->weights(m, 0);
    product[m] += diagonal_[m] * x[m] + dot(line, x.data(), m);
    add_scaled(x[m], line, product.data(), m);
  }
  return product;
}

// Solves the penalised Hessian of the free weights, in place. Returns its log determinant, less
// the prior's; or nothing if the loss is flat.
std::optional<double> Newton::solve(const WeightPriors& priors, Positions free, Vector& side) {
  const WeightPenalty penalty(priors);
  Cholesky& matrix = curvature_->weights;
  matrix.keep_first(ssize(free));
  for (Index a = 0; a < ssize(free); ++a) {
    for (Index b = a; b < ssize(free); ++b)
      matrix(a, b) = hessian(free[a], free[b]) - penalty.pull[free[a]] * penalty.pull[free[b]];
    matrix(a, a) += penalty.precisions[free[a]];
  }
  if (!matrix.factor(1e-12, team_)) return std::nullopt;
  matrix.solve(side.data());
  double volume = 0;
  double left = 1;  // The determinant of P, over that of its diagonal.
  for (Index a = 0; a < ssize(free); ++a) {
    volume += std::log(square(matrix(a, a)) / penalty.precisions[free[a]]);
    left -= square(penalty.pull[free[a]]) / penalty.precisions[free[a]];
  }
  return volume - std::log(left);
}

// Minimises the penalised quadratic model within the bounds, by Bertsekas's projected Newton
// method.
Newton::Step Newton::best_step(const WeightPriors& priors) {
  constexpr int kMostRounds = 50;
  constexpr int kMostHalvings = 20;
  const WeightPenalty penalty(priors);
  const Index n = ssize(at_.weights);
  const double first_penalty = penalty.at(at_.weights);
  Vector gradient;
  const auto step_to = [&](Vector weights) {
    for (Index m = 0; m < n; ++m)
      weights[m] = priors.each[m].is_signed ? weights[m] : std::max(weights[m], 0.0);
    const double growth = penalty.at(weights, gradient) - first_penalty;
    add_scaled(-1, at_.weights.data(), weights.data(), n);
    const Vector bend = times_hessian(weights);
    for (Index m = 0; m < n; ++m) gradient[m] += gradient_[m] + bend[m];
    const double linear = dot(gradient_, weights) + growth;
    return Step{weights, linear - offset_gain_, linear + (dot(bend, weights) - offset_gain_) / 2};
  };
  Step best = step_to(at_.weights);
  Indices last_free;  // Empty if a bound cut the last step short.
  for (int round = 0; round < kMostRounds; ++round) {
    team_.poll();
    Vector from = at_.weights;
    add_scaled(1, best.weights.data(), from.data(), n);
    Indices free = up_to(n);
    std::erase_if(free, [&](Index m) {
      return is_fixed(priors.each[m]) ||
             (!priors.each[m].is_signed && from[m] <= 0 && gradient[m] >= 0);
    });
    if (free.empty() || free == last_free) break;
    Vector direction = gather(gradient, free);
    const std::optional<double> volume = solve(priors, free, direction);
    if (!volume) break;
    best.volume = *volume / 2;
    Step trial;
    last_free = free;
    for (int halvings = 0; halvings < kMostHalvings; ++halvings) {
      const double length = std::ldexp(1.0, -halvings);
      Vector to = from;
      for (Index a = 0; a < ssize(free); ++a) {
        to[free[a]] -= length * direction[a];
        if (to[free[a]] < 0 && !priors.each[free[a]].is_signed) last_free.clear();
      }
      trial = step_to(std::move(to));
      if (trial.change < best.change || !last_free.empty()) break;
    }
    if (!(trial.change < best.change)) break;
    trial.volume = best.volume;
    best = std::move(trial);
  }
  return best;
}

LogLossFit Newton::moved(const Step& step, double length) const {
  LogLossFit to = at_;
  const Index n_sources = ssize(to.weights);
  const Index n = ssize(to.offsets);
  add_scaled(length, step.weights.data(), to.weights.data(), n_sources);
  if (solved_.empty()) return to;
  add_scaled(-length, offset_step_.data(), to.offsets.data(), n);
  for (Index m = 0; m < n_sources; ++m)
    add_scaled(-length * step.weights[m], &solved_[m * n], to.offsets.data(), n);
  return to;
}

LogLossFit Newton::minimise(const WeightPriors& priors, double tolerance) {
  constexpr int kMaxPasses = 100;
  const WeightPenalty penalty(priors);
  bool is_within_bounds = true;
  for (Index m = 0; m < ssize(at_.weights); ++m)
    is_within_bounds = is_within_bounds && (priors.each[m].is_signed || at_.weights[m] >= 0);
  if (at_.weights.empty() || !is_within_bounds) {
    at_ = is_within_bounds ? LogLossFit{penalty.means, at_.offsets} : moved(best_step(priors), 1);
    const LogLoss::Slope slope = evaluate(at_);
    take_curvature();
    take_slope(slope);
  }
  // The loss is a sum over rows, so a gain far below 1 is far below the sampling error.
  const bool is_bounded = !solved_.empty() && curvature_->outer.empty();  // See solve_offsets.
  if (is_bounded) tolerance = std::max(tolerance, 1e-2);
  Step step = best_step(priors);
  double length = 1;
  for (int pass = 1; pass < kMaxPasses && -length * step.slope > tolerance; ++pass) {
    LogLossFit trial = moved(step, length);
    const LogLoss::Slope slope = evaluate(trial);
    if (trial.loss + penalty.at(trial.weights) <=
        at_.loss + penalty.at(at_.weights) + 0.1 * length * step.slope) {
      at_ = std::move(trial);
      // After a small step the last curvature serves again, as long as the steps keep shrinking.
      const double last = -step.slope;
      const bool may_reuse = length == 1 && last < 0.01 * at_.loss;
      if (may_reuse) {
        take_slope(slope);
        step = best_step(priors);
      }
      // The final step is taken unchecked, so it gets the true curvature.
      const bool is_final = !is_bounded && -step.slope <= tolerance;
      if (!may_reuse || is_final || -step.slope > (is_bounded ? 0.5 : 0.01) * last) {
        take_curvature();
        take_slope(slope);
        step = best_step(priors);
      }
      length = 1;
    } else {
      length /= 3;
    }
  }
  return length == 1 && -step.slope <= tolerance ? moved(step, 1) : at_;
}

Newton::Forecast Newton::forecast(const WeightPriors& priors) {
  const Step step = best_step(priors);
  return {at_.loss + WeightPenalty(priors).at(at_.weights) + step.change, step.volume};
}

// Cholesky's method with pivoting. `wanted` is the gradient that the sources chosen so far leave,
// and `left` the curvature that they do not explain.
Indices Newton::best_sources(const WeightPriors& priors, Index count) {
  const Index n = ssize(at_.weights);
  const WeightPenalty penalty(priors);
  Indices chosen;
  Vector weights = at_.weights;
  Vector left(n);
  for (std::int32_t m = 0; m < n; ++m) {
    if (is_fixed(priors.each[m]) && std::exchange(weights[m], 0) != 0) chosen.push_back(m);
    if (!is_fixed(priors.each[m])) left[m] = diagonal_[m] + penalty.precisions[m];
  }
  Vector wanted = times_hessian(weights);
  std::vector<Vector> factors;
  while (ssize(chosen) < count) {
    team_.poll();
    std::int32_t best = -1;
    double most = 0;
    for (std::int32_t m = 0; m < n; ++m) {
      if (!(left[m] > 0) || (wanted[m] < 0 && !priors.each[m].is_signed)) continue;
      const double gain = square(wanted[m]) / left[m];
      best = gain > most ? m : best;
      most = std::max(most, gain);
    }
    if (best < 0) break;
    chosen.push_back(best);
    Vector line(n);
    for (Index m = 0; m < n; ++m) line[m] = hessian(best, m);
    for (const Vector& earlier : factors)
      add_scaled(-earlier[best], earlier.data(), line.data(), n);
    const double root = std::sqrt(std::exchange(left[best], 0));
    const double taken = wanted[best] / root;
    for (Index m = 0; m < n; ++m) {
      line[m] /= root;
      wanted[m] -= taken * line[m];
      left[m] -= square(line[m]);
    }
    factors.push_back(std::move(line));
  }
  return chosen;
}

Vector leads_of(ClassScores scores, const Outcomes& outcomes) {
  const Index n = outcomes.n_rows();
  Vector leads(n * (outcomes.n_classes() - 1));
  for (Index first = 0; first < n; first += 64) {
    for (Index l = 1; l < outcomes.n_classes(); ++l) {
      for (Index i = first; i < std::min(first + 64, n); ++i)
        leads[(l - 1) * n + i] = scores(i, l) - scores(i, 0);
    }
  }
  return leads;
}

LogLossFit fit_log_loss(ClassScores scores, const Outcomes& outcomes, WeightPrior prior,
                        double offset_precision, Team& team) {
  const Vector leads = leads_of(scores, outcomes);
  const std::array<Leads, 1> source{leads};
  return Newton(source, outcomes, offset_precision, team).minimise({{prior}});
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
  const double sharpness =
      fit_log_loss(scores, outcomes, {4 / spread}, HUGE_VAL, serial).weights[0];
  return 1 / std::clamp(sharpness, 1e-3 / spread, 1e4 / spread);
}

}  // namespace lindep
