#include "lp/sparse/proximal.hpp"

#include <cmath>

#include "numeric/simd.hpp"

namespace lindep {
namespace {

constexpr const auto& kProximal = kTuning.proximal;

// Unlike std::clamp, this compiles without branches.
LINDEP_INLINE inline double clamped(double x, double lower, double upper) {
  const double raised = x > lower ? x : lower;
  return raised < upper ? raised : upper;
}

}  // namespace

// A weight with small scores gets a high rate, so that it too can reach its bounds.
void ProximalMethod::restart() {
  weights_.resize(lp_.weights.size());
  for (Index l = 0; l < ssize(weights_); ++l) weights_[l].assign(lp_.weights[l].values.size(), {});
  for (const auto& [sample, label, terms] : lp_.slots) {
    for (Index e = 0; e < ssize(terms.scores); ++e)
      weights_[label][terms.weights[e]].rate += std::abs(terms.scores[e]);
  }
  double total_size = 0;
  for (std::vector<Weight>& own : weights_) {
    for (Weight& weight : own) {
      total_size += weight.rate;
      weight.rate = 1 / std::sqrt(weight.rate);
    }
  }
  most_curvature_.clear();
  for (const auto& [sample, label, terms] : lp_.slots) {
    double sum = 0;
    for (Index e = 0; e < ssize(terms.scores); ++e)
      sum += weights_[label][terms.weights[e]].rate * square(terms.scores[e]);
    most_curvature_.push_back(sum);
  }

  // How far the weights can move a usual row's margin, and how far its dual does at these rates.
  const double reach = (lp_.upper - lp_.lower) * total_size / static_cast<double>(lp_.slots.size());
  double effect = 0;
  for (const auto [own, rival, cost] : lp_.rows)
    effect += cost * (most_curvature_[own] + most_curvature_[rival]) /
              static_cast<double>(lp_.rows.size());
  const double unit = effect > 0 ? reach / effect : 0;
  for (double& curvature : most_curvature_) curvature *= unit;
  rho_rate_ = speed_ * kProximal.rho_speed * (reach > 0 ? reach : 1);
  for (Index l = 0; const Vector& gradient : lp_.gradients(lp_.duals)) {
    for (Index i = 0; i < ssize(gradient); ++i) {
      const double rate = speed_ * unit * weights_[l][i].rate;
      weights_[l][i] = {lp_.weights[l].values[i] + rate * (gradient[i] - lp_.multipliers[l]), rate};
    }
    ++l;
  }
}

WorkingLp::Bounds ProximalMethod::step(int n_sweeps, Team& team) {
  rho_ += rho_rate_ * (lp_.budget - std::reduce(lp_.duals.begin(), lp_.duals.end()));
  Indices rows = up_to(ssize(lp_.rows));
  double settled = HUGE_VAL;
  for (int i = 0; i < n_sweeps; ++i) {
    sweep(rows, settled);
    team.poll();
  }
  for (Index l = 0; l < ssize(weights_); ++l) {
    meet_sum(l);
    for (Index i = 0; Weight& weight : weights_[l]) {
      const double value = clamped(weight.unclamped, lp_.lower, lp_.upper);
      weight.unclamped -= std::exchange(lp_.weights[l].values[i++], value);  // Now just the move.
    }
  }

  // The weights lag behind the duals if the rates are too low, and the reverse if too high.
  const WorkingLp::Bounds bounds = lp_.bounds(team);
  const double of_weights = std::max(bounds.lagrangian - bounds.lower_bound, 1e-300);
  const double of_duals = std::max(bounds.objective - bounds.lagrangian, 1e-300);
  const double wanted = std::clamp(std::sqrt(of_weights / of_duals / kProximal.balance), 0.5, 2.0);
  const double growth = std::clamp(speed_ * wanted, 1e-3, 1e6) / speed_;
  speed_ *= growth;
  rho_rate_ *= growth;
  for (Index l = 0; l < ssize(weights_); ++l) {
    for (Index i = 0; Weight& weight : weights_[l])
      weight = {lp_.weights[l].values[i++] + growth * weight.unclamped, growth * weight.rate};
  }
  return bounds;
}

// In a random order. It drops the rows that are at a bound by more than `settled`.
void ProximalMethod::sweep(Indices& rows, double& settled) {
  for (Index l = 0; l < ssize(weights_); ++l) meet_sum(l);
  for (std::uint64_t n = rows.size(); n > 1; --n) {
    random_ = random_ * 6364136223846793005U + 1442695040888963407U;
    std::swap(rows[n - 1], rows[((random_ >> 32U) * n) >> 32U]);
  }
  double total = 0;
  std::erase_if(rows, [&](Index row) {
    const double violation = update(row);
    total += std::max(violation, 0.0);
    return -violation > settled;
  });
  settled = kProximal.settled * total / lp_.budget;
}

// Returns the row's share of the gap before the update or, if that was 0, minus its distance to
// rho.
double ProximalMethod::update(Index row) {
  const auto [own, rival, cost] = lp_.rows[row];
  double& dual = lp_.duals[row];
  const Slope of_own = read(own);
  const Slope of_rival = read(rival);
  const double excess = of_own.value - of_rival.value - rho_;
  const double violation = excess * (excess > 0 ? dual : dual - cost);
  if (violation == 0) return -std::abs(excess);

  const auto excess_at = [&, own = own, rival = rival](double value) {
    const double change = value - std::exchange(dual, value);
    rho_ -= rho_rate_ * change;
    return move(own, change) - move(rival, -change) - rho_;
  };
  const double least =
      kProximal.least_curvature * speed_ * (most_curvature_[own] + most_curvature_[rival]);
  const double curvature = std::max(of_own.curvature + of_rival.curvature, least) + rho_rate_;
  const double before = dual;
  double after = excess_at(std::clamp(dual - excess / curvature, 0.0, cost));
  // A step that frees many weights can overshoot. Secant steps then take it back.
  for (int i = 0; i < 4 && after / excess < -0.5; ++i)
    after = excess_at(std::lerp(before, dual, excess / (excess - after)));
  return violation;
}

ProximalMethod::Slope ProximalMethod::read(Index slot) {
  const SparseTerms& terms = lp_.slots[slot].terms;
  entries_read_ += ssize(terms.scores);
  return vectorized([weights = weights_[lp_.slots[slot].label].data(), at = terms.weights.data(),
                     scores = terms.scores.data(), n = ssize(terms.scores), lower = lp_.lower,
                     upper = lp_.upper]() LINDEP_INLINE {
    double value = 0;
    double curvature = 0;
#pragma omp simd reduction(+ : value, curvature)
    for (Index e = 0; e < n; ++e) {
      const double unclamped = weights[at[e]].unclamped;
      const double if_free = weights[at[e]].rate * square(scores[e]);
      const double weight = clamped(unclamped, lower, upper);
      value += scores[e] * weight;
      curvature += weight == unclamped ? if_free : 0;
    }
    return Slope{value, curvature};
  });
}

// Returns the slot's new sum.
double ProximalMethod::move(Index slot, double change) {
  const auto& [sample, label, terms] = lp_.slots[slot];
  entries_read_ += ssize(terms.scores);
  Weight* weights = weights_[label].data();
  const double lower = lp_.lower;
  const double upper = lp_.upper;
  double sum = 0;
  for (Index e = 0; e < ssize(terms.scores); ++e) {
    Weight& weight = weights[terms.weights[e]];
    const double score = terms.scores[e];
    sum += score * clamped(weight.unclamped += change * weight.rate * score, lower, upper);
  }
  return sum;
}

// The sum falls as its multiplier rises, which is 0 unless the sum is at an end of its range.
// Newton's method finds it, and bisection backs that up.
void ProximalMethod::meet_sum(Index label) {
  const auto [least, largest] = lp_.sum_range(label);
  std::vector<Weight>& weights = weights_[label];
  const auto n = static_cast<double>(weights.size());
  double& multiplier = lp_.multipliers[label];
  if (multiplier == 0 && least <= n * lp_.lower && n * lp_.upper <= largest) return;
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  for (int attempt = 0; attempt < 200; ++attempt) {
    double sum = 0;
    double slope = 0;
    double steepest = 0;
    for (const auto [unclamped, rate] : weights) {
      const double weight = clamped(unclamped, lp_.lower, lp_.upper);
      sum += weight;
      slope += static_cast<double>(weight == unclamped) * rate;
      steepest += rate;
    }
    const double end = multiplier > 0 ? largest : least;
    const double excess = sum - (multiplier == 0 ? std::clamp(sum, least, largest) : end);
    if (std::abs(excess) <= 1e-13 * n) return;
    (excess > 0 ? low : high) = multiplier;
    double next = multiplier + excess / std::max(slope, std::ldexp(steepest, -2 * attempt - 4));
    if (next * multiplier < 0) next = 0;
    if (!(low < next && next < high)) next = std::midpoint(low, high);
    if (!(low < next && next < high)) return;
    for (auto& [unclamped, rate] : weights) unclamped -= rate * (next - multiplier);
    multiplier = next;
  }
}

}  // namespace lindep
