#include "lp/screen/preconditioner.hpp"

#include <cmath>
#include <numeric>
#include <tuple>

#include "lp/problem/exact_block.hpp"
#include "lp/tuning.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

// Replaces each key by its rank among the distinct ones, and returns their number.
Index rank(Indices& keys) {
  if (keys.empty()) return 0;
  Indices ranks(std::ranges::max(keys) + 2);
  for (const Index key : keys) ranks[key + 1] = 1;
  std::partial_sum(ranks.begin(), ranks.end(), ranks.begin());
  keys = gather(ranks, keys);
  return ranks.back();
}

// Each row's aggregate, and their number: zero if there would be too many.
std::pair<Indices, Index> form_aggregates(const Saddle& saddle, Index max_aggregates) {
  const auto n_classes = static_cast<std::int32_t>(saddle.n_classes());
  const Index n_rows = ssize(saddle.own);
  Indices owners(n_rows);
  Indices pairs(n_rows);
  for (Index r = 0; r < n_rows; ++r) {
    owners[r] = static_cast<std::int32_t>(saddle.class_of(saddle.own[r]));
    pairs[r] = owners[r] * n_classes + static_cast<std::int32_t>(saddle.class_of(saddle.rival[r]));
  }
  std::vector<Index> sizes(rank(pairs));
  for (const Index pair : pairs) ++sizes[pair];
  Indices aggregates(n_rows);
  for (Index least = 1;; least *= 2) {
    for (Index r = 0; r < n_rows; ++r)
      aggregates[r] = sizes[pairs[r]] >= least ? n_classes + pairs[r] : owners[r];
    if (const Index n = rank(aggregates); n <= max_aggregates) return {std::move(aggregates), n};
    if (least > std::ranges::max(sizes)) return {};
  }
}

// One class's term of C, on the aggregates that involve that class.
struct Term {
  Indices aggregates;
  Vector gram;  // Its upper triangle.
};

// `shares` has each row's part in its aggregate's mean.
Term term(const Block& block, Index n_slots, std::vector<Incidence> members,
          const Indices& aggregate, const Vector& shares, Values scaling) {
  if (members.empty() || scaling.empty()) return {};
  const auto aggregate_of = [&](const Incidence& member) { return aggregate[member.row]; };
  std::ranges::stable_sort(members, {}, aggregate_of);
  Term term;
  for (const Incidence& member : members) {
    if (term.aggregates.empty() || term.aggregates.back() != aggregate_of(member))
      term.aggregates.push_back(aggregate_of(member));
  }
  const Index n = ssize(term.aggregates);
  const DenseBlock means(n, ssize(scaling));
  std::fill_n(means.row(0), n * ssize(scaling), 0.0);
  auto next = members.begin();
  for (Index b = 0; b < n; ++b) {
    Vector by_slot(n_slots);
    for (; next != members.end() && aggregate_of(*next) == term.aggregates[b]; ++next)
      by_slot[next->slot] += next->sign * shares[next->row];
    block.add_transposed(by_slot.data(), means.row(b));
  }
  term.gram.resize(n * n);
  Vector scratch;
  means.centred_gram(scaling, term.gram.data(), scratch);
  return term;
}

}  // namespace

DualPreconditioner::DualPreconditioner(const Saddle& saddle, const BothSides<Vector>& scaling,
                                       const Vector& variances, Index max_aggregates, Team& team)
    : box_(saddle.box[kDuals]), scaling_(scaling[kDuals]), team_(team) {
  // Without the means, B is treated as a random matrix, whose norm the Marchenko-Pastur law gives.
  const Box& weights = saddle.box[kWeights];
  auto incidences = saddle.incidences();
  double noise = 0;
  for (Index l = 0; l < saddle.n_classes(); ++l) {
    for (const Incidence& member : incidences[l]) noise += scaling_[member.row] * variances[l];
  }
  if (noise == 0) return;
  noise *= square(1 / std::sqrt(box_.size()) + 1 / std::sqrt(weights.size()));
  std::tie(aggregate_, n_) =
      form_aggregates(saddle, std::min(max_aggregates, kTuning.preconditioner.max_aggregates));
  if (n_ < 2) return;

  Vector masses(n_);
  Vector shares = scaling_;
  for (Index r = 0; r < box_.size(); ++r) masses[aggregate_[r]] += scaling_[r];
  for (Index r = 0; r < box_.size(); ++r) shares[r] /= masses[aggregate_[r]];
  std::vector<Term> terms(saddle.n_classes());
  saddle.for_each_class(static_cast<double>(saddle.bytes()), team, [&](Index l, int) {
    terms[l] = term(*saddle.blocks[l], saddle.n_slots(l), std::move(incidences[l]), aggregate_,
                    shares, weights.part(scaling[kWeights], l));
  });

  matrix_.resize(n_ * n_);
  for (const auto& [aggregates, gram] : terms) {
    const Index n = ssize(aggregates);
    for (Index a = 0; a < n; ++a) {
      for (Index b = a; b < n; ++b) {
        matrix_[aggregates[b] * n_ + aggregates[a]] = matrix_[aggregates[a] * n_ + aggregates[b]] +=
            gram[a * n + b] / noise;
      }
    }
  }
  factor_ = Cholesky(n_);
}

Vector DualPreconditioner::times(const Vector& sums) const {
  Vector product(n_);
  const double* matrix = matrix_.data();
  vectorized([=, n = n_, by = sums.data(), to = product.data()]() LINDEP_INLINE {
    for (Index g = 0; g < n; ++g) {
      const double factor = by[g];
      if (factor == 0) continue;
#pragma omp simd
      for (Index h = 0; h < n; ++h) to[h] += factor * matrix[g * n + h];
    }
  });
  return product;
}

// The change in the estimate of t that removes its `error`, if the same rows stay off their bounds.
// `free_scaling` is the sum of those rows' scaling in each aggregate.
Vector DualPreconditioner::newton_step(const Vector& error, const Vector& free_scaling,
                                       double& multiplier_shift) {
  Indices unbound;
  Vector change = error;
  for (std::int32_t g = 0; g < n_; ++g) {
    if (free_scaling[g] == 0) continue;
    unbound.push_back(g);
    change[g] = 0;
  }
  const Index m = ssize(unbound);
  Vector solution = gather(times(change), unbound);
  factor_.resize(m);
  for (Index a = 0; a < m; ++a) {
    const Index g = unbound[a];
    for (Index b = a; b < m; ++b) factor_(a, b) = matrix_[g * n_ + unbound[b]];
    factor_(a, a) += 1 / free_scaling[g];
    solution[a] = error[g] / free_scaling[g] - solution[a];
  }
  multiplier_shift = 0;
  if (m == 0 || !factor_.factor(1e-12, team_)) return change;
  Vector response(m, 1.0);  // To the common multiplier, which keeps the sum of all changes at zero.
  factor_.solve(solution.data());
  factor_.solve(response.data());
  multiplier_shift =
      (std::reduce(solution.begin(), solution.end()) + std::reduce(change.begin(), change.end())) /
      std::reduce(response.begin(), response.end());
  add_scaled(-multiplier_shift, response.data(), solution.data(), m);
  scatter(solution, unbound, change);
  return change;
}

// Given an estimate y of t, the step is a diagonal one with each aggregate's gradient lowered by
// (C y) / step. That step's objective plus y' C y / 2 is convex in y, and least where y equals t.
double DualPreconditioner::ascend(const Vector& x, const Vector& gradient, double step,
                                  double& multiplier, Vector& out) {
  if (n_ < 2) {
    lindep::ascend(box_, 0, x, gradient, scaling_, step, multiplier, out);
    return 0;
  }

  const Index n_rows = box_.size();
  const auto free_scaling_at = [&](const Vector& values, Index r) {
    return scaling_[r] *
           static_cast<double>(Index{box_.lower[r] < values[r]} * Index{values[r] < box_.upper[r]});
  };
  // The first guess is that the rows now off their bounds are the ones to move.
  Vector sums(n_);
  Vector free_scaling(n_);
  for (Index r = 0; r < n_rows; ++r) {
    free_scaling[aggregate_[r]] += free_scaling_at(x, r);
    sums[aggregate_[r]] += free_scaling_at(x, r) * step * (gradient[r] - multiplier);
  }
  double multiplier_shift = 0;
  Vector change = newton_step(sums, free_scaling, multiplier_shift);
  Vector base(n_);
  Vector lowered(n_rows);
  double least = HUGE_VAL;
  double share = 1;
  double base_multiplier = multiplier;

  for (int trial = 1;; ++trial) {
    Vector guess = base;
    add_scaled(share, change.data(), guess.data(), n_);
    const Vector penalties = times(guess);
    for (Index r = 0; r < n_rows; ++r)
      lowered[r] = gradient[r] - penalties[aggregate_[r]] * (1 / step);
    multiplier = base_multiplier + share * multiplier_shift / step;
    lindep::ascend(box_, 0, x, lowered, scaling_, step, multiplier, out);

    std::ranges::fill(sums, 0);
    std::ranges::fill(free_scaling, 0);
    double length = 0;
    double gain = 0;
    for (Index r = 0; r < n_rows; ++r) {
      const double move = out[r] - x[r];
      sums[aggregate_[r]] += move;
      free_scaling[aggregate_[r]] += free_scaling_at(out, r);
      length += move * move / scaling_[r];
      gain += move * (lowered[r] - multiplier);
    }
    const double coupled = dot(sums, times(sums));
    const double guessed = dot(guess, penalties);
    // A bound on the squared distance from the exact projection.
    const double miss = coupled - 2 * dot(sums, penalties) + guessed;
    if (miss <= kTuning.preconditioner.inexactness * (length + coupled) ||
        trial == kTuning.preconditioner.max_trials)
      return coupled;

    const double value = step * gain + (guessed - length) / 2;
    if (value >= least) {  // Newton's step went too far.
      share /= 3;
      continue;
    }
    least = value;
    share = 1;
    base = std::move(guess);
    base_multiplier = multiplier;
    add_scaled(-1, base.data(), sums.data(), n_);
    change = newton_step(sums, free_scaling, multiplier_shift);
  }
}

}  // namespace lindep
