#include "lp/refine/interior_point.hpp"

#include <cmath>
#include <numeric>

#include "numeric/simd.hpp"

namespace lindep {
namespace {

constexpr const auto& kMethod = kTuning.interior_point;

// The duality gap that a shift in the gradient causes among the variables that are off their
// bounds.
double disturbance(const Box& box, const Vector& x, const Vector& shift) {
  Vector depth(box.size());
  for (Index i = 0; i < box.size(); ++i)
    depth[i] = std::min(x[i] - box.lower[i], box.upper[i] - x[i]);
  double total = 0;
  for (Index g = 0; g < box.n_groups(); ++g) {
    const auto depths = box.part(depth, g);
    const double mass = std::reduce(depths.begin(), depths.end());
    if (mass <= 0) continue;
    const double mean = dot(depths, box.part(shift, g)) / mass;
    for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i)
      total += depth[i] * std::abs(shift[i] - mean);
  }
  return total;
}

// The inverse of the longest step along dx that keeps x positive.
double inverse_step_to_boundary(const Vector& x, const Vector& dx) {
  return vectorized([at = x.data(), by = dx.data(), n = ssize(x)]() LINDEP_INLINE {
    double most = 0;
#pragma omp simd reduction(max : most)
    for (Index i = 0; i < n; ++i) {
      const double inverse = -by[i] / at[i];
      most = inverse > most ? inverse : most;
    }
    return most;
  });
}

double inner_product(const InteriorPoint::Pairs& pairs) {
  return dot(pairs.slack[kWeights], pairs.z[kWeights]) + dot(pairs.slack[kDuals], pairs.z[kDuals]);
}

}  // namespace

InteriorPoint::InteriorPoint(Subproblem subproblem, BothSides<Vector> multipliers, double gap,
                             Team& team)
    : subproblem_(std::move(subproblem)), team_(team), multipliers_(std::move(multipliers)) {
  BothSides<std::vector<bool>> all;
  for (const Side s : kSides) {
    all[s].assign(subproblem_.saddle.box[s].size(), true);
    at_.slack[s].resize(2 * all[s].size());
    at_.z[s].resize(2 * all[s].size());
    path_[s].assign(2 * all[s].size(), 1);
  }
  const double mu = 2 * gap / n_pairs();
  for (const Side s : kSides) entry_depth_[s] = choose_depth(s, mu);
  enter(all, mu);
}

// A deeper start takes fewer steps. But thousands of variables leave their bounds at once, and must
// not move the other side's gradient so far that the screen's work is lost.
double InteriorPoint::choose_depth(Side side, double mu) {
  const auto& [weights, duals] = subproblem_.saddle.box;
  const double shallowest = kMethod.shallowest[side];
  // A few weights would move a multitude of rows, most of which are outside the subproblem.
  if (side == kWeights && weights.size() <= duals.size()) return shallowest;
  const Box& box = subproblem_.saddle.box[other(side)];
  const double allowed =
      kMethod.disturbance[side] * mu * static_cast<double>(std::max(box.size(), duals.size()));
  const std::vector<bool> all(subproblem_.saddle.box[side].size(), true);
  for (double depth = kMethod.deepest[side]; depth > shallowest;) {
    Vector change = position(side, all, mu, depth);
    add_scaled(-1, subproblem_.point.value[side].data(), change.data(), ssize(change));
    Vector shift(box.size());
    subproblem_.saddle.update_gradient(side, change, shift, team_);
    const double caused = disturbance(box, subproblem_.point.value[other(side)], shift);
    if (!(caused > allowed)) return depth;
    depth *= std::max(allowed / caused / 2, 0.03);
  }
  return shallowest;
}

double InteriorPoint::n_pairs() const {
  return std::reduce(path_[kWeights].begin(), path_[kWeights].end()) +
         std::reduce(path_[kDuals].begin(), path_[kDuals].end());
}

double InteriorPoint::complementarity() const { return inner_product(at_); }

void InteriorPoint::grow(Subproblem larger, const Selection& positions) {
  const double mu = complementarity() / n_pairs();
  BothSides<std::vector<bool>> fresh;
  for (const Side s : kSides) {
    const Index n = larger.saddle.box[s].size();
    const Index n_old = ssize(positions[s]);
    Vector values = larger.point.value[s];
    scatter(subproblem_.point.value[s], positions[s], values);
    larger.saddle.move(s, values, larger.point, team_);
    for (Vector* pairs : {&at_.slack[s], &at_.z[s], &path_[s]}) {
      Vector moved(2 * n);
      for (Index i = 0; i < n_old; ++i) {
        moved[positions[s][i]] = (*pairs)[i];
        moved[n + positions[s][i]] = (*pairs)[n_old + i];
      }
      *pairs = std::move(moved);
    }
    fresh[s].assign(n, true);
    for (const Index position : positions[s]) fresh[s][position] = false;
  }
  equations_.reset();
  subproblem_ = std::move(larger);

  enter(fresh, mu);
}

// Puts each fresh variable on the central path, moving it no further than its reduced cost calls
// for, and returns the side's values.
Vector InteriorPoint::position(Side side, const std::vector<bool>& fresh, double mu, double depth) {
  Vector values = subproblem_.point.value[side];
  const Box& box = subproblem_.saddle.box[side];
  const Index n = box.size();
  for (Index g = 0; g < box.n_groups(); ++g) {
    for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
      if (!fresh[i]) continue;
      const double range = box.upper[i] - box.lower[i];
      const double excess = subproblem_.point.gradient[side][i] - multipliers_[side][g];
      const auto least = [&](double z) { return mu / (std::max(z, 0.0) + mu / (depth * range)); };
      const double below =
          std::clamp(values[i] - box.lower[i], least(-excess), range - least(excess));
      const double above = std::max(range - below, least(excess));
      values[i] = box.lower[i] + below;
      at_.slack[side][i] = below;
      at_.slack[side][n + i] = above;
      // The further bound's multiplier grows towards what would hold the variable where it is.
      const double most = kMethod.off_centre[side] * mu;
      const double z_lower =
          std::clamp(mu / above - std::max(excess, 0.0), mu / below, most / below);
      const double z_upper =
          std::clamp(mu / below + std::min(excess, 0.0), mu / above, most / above);
      at_.z[side][i] = z_lower;
      at_.z[side][n + i] = z_upper;
      path_[side][i] = z_lower * below / mu;
      path_[side][n + i] = z_upper * above / mu;
    }
  }
  return values;
}

// This leaves residuals in linear equations only, which Newton's steps remove.
void InteriorPoint::enter(const BothSides<std::vector<bool>>& fresh, double mu) {
  BothSides<Vector> values;
  for (const Side s : kSides) values[s] = position(s, fresh[s], mu, entry_depth_[s]);
  for (const Side s : kSides) subproblem_.saddle.move(s, values[s], subproblem_.point, team_);
  equations_ = std::make_unique<NormalEquations>(subproblem_, team_);
}

std::optional<InteriorPoint::Step> InteriorPoint::next_step() {
  if (!linearise()) return std::nullopt;
  const double mu = complementarity() / n_pairs();
  BothSides<Vector> target = products({}, {});
  for (Vector& side : target) std::ranges::transform(side, side.begin(), std::negate());
  Step step = direction(target);

  double predicted = 0;
  for (const Vector& side : products(step.pairs, step.length))
    predicted += std::reduce(side.begin(), side.end());
  const double centre = mu * std::pow(predicted / n_pairs() / mu, 3);
  for (const Side s : kSides) {
    for (Index i = 0; i < ssize(target[s]); ++i)
      target[s][i] += centre * path_[s][i] - step.pairs.slack[s][i] * step.pairs.z[s][i];
  }
  step = direction(target);
  for (int corrector = 0;
       corrector < kMethod.correctors && correct_centrality(centre, target, step);)
    ++corrector;
  if (!std::isfinite(inner_product(step.pairs))) return std::nullopt;
  return step;
}

bool InteriorPoint::linearise() {
  BothSides<Vector> theta;
  for (const Side s : kSides) {
    const Box& box = subproblem_.saddle.box[s];
    const Index n = box.size();
    const Vector& slack = at_.slack[s];
    const Vector& z = at_.z[s];
    theta[s].resize(n);
    dual_residual_[s].resize(n);
    primal_residual_[s] = box.totals;
    for (Index g = 0; g < box.n_groups(); ++g) {
      for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
        theta[s][i] = slack[i] * slack[n + i] / (z[i] * slack[n + i] + z[n + i] * slack[i]);
        dual_residual_[s][i] =
            subproblem_.point.gradient[s][i] - multipliers_[s][g] + z[i] - z[n + i];
      }
      const auto values = box.part(subproblem_.point.value[s], g);
      primal_residual_[s][g] -= std::reduce(values.begin(), values.end());
    }
  }
  return equations_->factor(theta);
}

// Newton's direction for changing each pair's product by `target`.
InteriorPoint::Step InteriorPoint::direction(const BothSides<Vector>& target) const {
  BothSides<Vector> rhs = dual_residual_;
  for (const Side s : kSides) {
    vectorized([n = ssize(rhs[s]), to = rhs[s].data(), t = target[s].data(),
                slack = at_.slack[s].data()]() LINDEP_INLINE {
      for (Index i = 0; i < n; ++i) to[i] += t[i] / slack[i] - t[n + i] / slack[n + i];
    });
  }
  auto [value, multiplier] = equations_->solve(rhs, primal_residual_);
  Step step{.pairs = {}, .multiplier = std::move(multiplier)};
  for (const Side s : kSides) {
    const Index n = ssize(value[s]);
    Vector& slack = step.pairs.slack[s] = std::move(value[s]);
    slack.resize(2 * n);
    std::transform(slack.begin(), slack.begin() + n, slack.begin() + n, std::negate());
    step.pairs.z[s].resize(2 * n);
    vectorized([=, dz = step.pairs.z[s].data(), dx = slack.data(), t = target[s].data(),
                z = at_.z[s].data(), x = at_.slack[s].data()]() LINDEP_INLINE {
#pragma omp simd
      for (Index i = 0; i < 2 * n; ++i) dz[i] = (t[i] - z[i] * dx[i]) / x[i];
    });
  }
  for (const Side s : kSides) {
    step.length[s] =
        kMethod.to_boundary /
        std::max({kMethod.to_boundary, inverse_step_to_boundary(at_.slack[s], step.pairs.slack[s]),
                  inverse_step_to_boundary(at_.z[other(s)], step.pairs.z[other(s)])});
  }
  return step;
}

// The pairs' products after moving by `length` along `change`, which may be empty.
BothSides<Vector> InteriorPoint::products(const Pairs& change, BothSides<double> length) const {
  BothSides<Vector> result = at_.slack;
  for (const Side s : kSides) {
    Vector z = at_.z[s];
    add_scaled(length[s], change.slack[s].data(), result[s].data(), ssize(change.slack[s]));
    add_scaled(length[other(s)], change.z[s].data(), z.data(), ssize(change.z[s]));
    std::ranges::transform(result[s], z, result[s].begin(), std::multiplies());
  }
  return result;
}

// Gondzio's corrector: tries a longer step, and corrects the products that it would take out of the
// neighbourhood of `centre`. False if that does not lengthen the step.
bool InteriorPoint::correct_centrality(double centre, BothSides<Vector>& target, Step& step) const {
  if (std::ranges::min(step.length) > kMethod.long_step) return false;
  const auto further = [&](Side s) { return std::min(1.0, 1.5 * step.length[s] + 0.1); };
  BothSides<Vector> corrected = products(step.pairs, {further(kWeights), further(kDuals)});
  for (const Side s : kSides) {
    for (Index i = 0; i < ssize(corrected[s]); ++i) {
      const double wanted = centre * path_[s][i];
      const double excess = std::clamp(corrected[s][i], (1 / kMethod.neighbourhood) * wanted,
                                       kMethod.neighbourhood * wanted) -
                            corrected[s][i];
      corrected[s][i] = target[s][i] + std::max(excess, -kMethod.neighbourhood * wanted);
    }
  }
  Step longer = direction(corrected);
  if (longer.length[0] + longer.length[1] < kMethod.least_gain * (step.length[0] + step.length[1]))
    return false;
  target = std::move(corrected);
  step = std::move(longer);
  return true;
}

void InteriorPoint::take(const Step& step) {
  const auto add = [](double length, const Vector& change, Vector& x) {
    add_scaled(length, change.data(), x.data(), ssize(x));
  };
  for (const Side s : kSides) {
    Vector value = subproblem_.point.value[s];
    add(step.length[s], step.pairs.slack[s], value);
    subproblem_.saddle.move(s, value, subproblem_.point, team_);
    add(step.length[s], step.pairs.slack[s], at_.slack[s]);
    add(step.length[other(s)], step.pairs.z[s], at_.z[s]);
    add(step.length[other(s)], step.multiplier[s], multipliers_[s]);
  }
}

}  // namespace lindep
