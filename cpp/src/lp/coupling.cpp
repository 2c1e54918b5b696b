#include "lp/coupling.hpp"

#include <cmath>
#include <numeric>
#include <tuple>

#include "lp/exact_block.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

constexpr double kInexact = 0.02;  // The error allowed in a step, as a share of its squared length.
constexpr int kMaxTrials = 30;
constexpr Index kMaxBundles = 600;  // Each trial factors a matrix of up to this order.

// Replaces each key by its rank among the distinct ones, and returns their number.
Index rank(Indices& keys) {
  if (keys.empty()) return 0;
  Indices ranks(std::ranges::max(keys) + 2);
  for (const Index key : keys) ranks[key + 1] = 1;
  std::partial_sum(ranks.begin(), ranks.end(), ranks.begin());
  keys = gather(ranks, keys);
  return ranks.back();
}

// Each row's bundle, and their number: zero if there would be too many.
std::pair<Indices, Index> form_bundles(const Saddle& saddle, Index max_bundles) {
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
  Indices bundles(n_rows);
  for (Index least = 1;; least *= 2) {
    for (Index r = 0; r < n_rows; ++r)
      bundles[r] = sizes[pairs[r]] >= least ? n_classes + pairs[r] : owners[r];
    if (const Index n = rank(bundles); n <= max_bundles) return {std::move(bundles), n};
    if (least > std::ranges::max(sizes)) return {};
  }
}

// One class's term of C, on the bundles that involve that class.
struct Term {
  Indices bundles;
  Vector gram;  // Its upper triangle.
};

// `shares` has each row's part in its bundle's mean.
Term term(const Block& block, Index n_slots, std::vector<Incidence> members, const Indices& bundle,
          const Vector& shares, Values metric) {
  if (members.empty() || metric.empty()) return {};
  const auto bundle_of = [&](const Incidence& member) { return bundle[member.row]; };
  std::ranges::stable_sort(members, {}, bundle_of);
  Term term;
  for (const Incidence& member : members) {
    if (term.bundles.empty() || term.bundles.back() != bundle_of(member))
      term.bundles.push_back(bundle_of(member));
  }
  const Index n = ssize(term.bundles);
  const DenseBlock means(n, ssize(metric));
  std::fill_n(means.row(0), n * ssize(metric), 0.0);
  auto next = members.begin();
  for (Index b = 0; b < n; ++b) {
    Vector by_slot(n_slots);
    for (; next != members.end() && bundle_of(*next) == term.bundles[b]; ++next)
      by_slot[next->slot] += next->sign * shares[next->row];
    block.add_transposed(by_slot.data(), means.row(b));
  }
  term.gram.resize(n * n);
  Vector scratch;
  means.centred_gram(metric, term.gram.data(), scratch);
  return term;
}

}  // namespace

Coupling::Coupling(const Saddle& saddle, const BothSides<Vector>& metric, const Vector& variances,
                   Index max_bundles, Team& team)
    : box_(saddle.box[kDuals]), metric_(metric[kDuals]), team_(team) {
  // Without the means B is taken for noise, whose largest singular value Marchenko and Pastur give.
  const Box& weights = saddle.box[kWeights];
  auto incidences = saddle.incidences();
  double noise = 0;
  for (Index l = 0; l < saddle.n_classes(); ++l) {
    for (const Incidence& member : incidences[l]) noise += metric_[member.row] * variances[l];
  }
  if (noise == 0) return;
  noise *= square(1 / std::sqrt(box_.size()) + 1 / std::sqrt(weights.size()));
  std::tie(bundle_, n_) = form_bundles(saddle, std::min(max_bundles, kMaxBundles));
  if (n_ < 2) return;

  Vector masses(n_);
  Vector shares = metric_;
  for (Index r = 0; r < box_.size(); ++r) masses[bundle_[r]] += metric_[r];
  for (Index r = 0; r < box_.size(); ++r) shares[r] /= masses[bundle_[r]];
  std::vector<Term> terms(saddle.n_classes());
  saddle.for_each_class(static_cast<double>(saddle.bytes()), team, [&](Index l, int) {
    terms[l] = term(*saddle.blocks[l], saddle.n_slots(l), std::move(incidences[l]), bundle_, shares,
                    weights.part(metric[kWeights], l));
  });

  matrix_.resize(n_ * n_);
  for (const auto& [bundles, gram] : terms) {
    const Index n = ssize(bundles);
    for (Index a = 0; a < n; ++a) {
      for (Index b = a; b < n; ++b) {
        matrix_[bundles[b] * n_ + bundles[a]] = matrix_[bundles[a] * n_ + bundles[b]] +=
            gram[a * n + b] / noise;
      }
    }
  }
  factor_ = Cholesky(n_);
}

Vector Coupling::times(const Vector& sums) const {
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

// The change in the guess at t that removes its `error`, if the rows that move now go on doing so.
// A bundle's mobility is the sum of their metric.
Vector Coupling::newton_step(const Vector& error, const Vector& mobility, double& price_shift) {
  Indices mobile;
  Vector change = error;
  for (std::int32_t g = 0; g < n_; ++g) {
    if (mobility[g] == 0) continue;
    mobile.push_back(g);
    change[g] = 0;
  }
  const Index m = ssize(mobile);
  Vector solution = gather(times(change), mobile);
  factor_.resize(m);
  for (Index a = 0; a < m; ++a) {
    const Index g = mobile[a];
    for (Index b = a; b < m; ++b) factor_(a, b) = matrix_[g * n_ + mobile[b]];
    factor_(a, a) += 1 / mobility[g];
    solution[a] = error[g] / mobility[g] - solution[a];
  }
  price_shift = 0;
  if (m == 0 || !factor_.factor(1e-12, team_)) return change;
  Vector response(m, 1.0);  // To the common price, which keeps the sum of all changes at zero.
  factor_.solve(solution.data());
  factor_.solve(response.data());
  price_shift =
      (std::reduce(solution.begin(), solution.end()) + std::reduce(change.begin(), change.end())) /
      std::reduce(response.begin(), response.end());
  add_scaled(-price_shift, response.data(), solution.data(), m);
  scatter(solution, mobile, change);
  return change;
}

// Given a guess y at t, the step is a plain one with each bundle's pull lowered by (C y) / step.
// What that step gains, plus y' C y / 2, is convex in y and least where the guess comes true.
double Coupling::ascend(const Vector& x, const Vector& pull, double step, double& price,
                        Vector& out) {
  if (n_ < 2) {
    lindep::ascend(box_, 0, x, pull, metric_, step, price, out);
    return 0;
  }

  const Index n_rows = box_.size();
  const auto mobility_at = [&](const Vector& values, Index r) {
    return metric_[r] *
           static_cast<double>(Index{box_.lower[r] < values[r]} * Index{values[r] < box_.upper[r]});
  };
  // The first guess is that the rows now off their limits are the ones to move.
  Vector sums(n_);
  Vector mobility(n_);
  for (Index r = 0; r < n_rows; ++r) {
    mobility[bundle_[r]] += mobility_at(x, r);
    sums[bundle_[r]] += mobility_at(x, r) * step * (pull[r] - price);
  }
  double price_shift = 0;
  Vector change = newton_step(sums, mobility, price_shift);
  Vector base(n_);
  Vector lowered(n_rows);
  double least = HUGE_VAL;
  double share = 1;
  double base_price = price;

  for (int trial = 1;; ++trial) {
    Vector guess = base;
    add_scaled(share, change.data(), guess.data(), n_);
    const Vector tolls = times(guess);
    for (Index r = 0; r < n_rows; ++r) lowered[r] = pull[r] - tolls[bundle_[r]] * (1 / step);
    price = base_price + share * price_shift / step;
    lindep::ascend(box_, 0, x, lowered, metric_, step, price, out);

    std::ranges::fill(sums, 0);
    std::ranges::fill(mobility, 0);
    double length = 0;
    double gain = 0;
    for (Index r = 0; r < n_rows; ++r) {
      const double move = out[r] - x[r];
      sums[bundle_[r]] += move;
      mobility[bundle_[r]] += mobility_at(out, r);
      length += move * move / metric_[r];
      gain += move * (lowered[r] - price);
    }
    const double coupled = dot(sums, times(sums));
    const double guessed = dot(guess, tolls);
    // By how much, in the metric, the step can differ from the exact one.
    const double miss = coupled - 2 * dot(sums, tolls) + guessed;
    if (miss <= kInexact * (length + coupled) || trial == kMaxTrials) return coupled;

    const double value = step * gain + (guessed - length) / 2;
    if (value >= least) {  // Newton's step went too far.
      share /= 3;
      continue;
    }
    least = value;
    share = 1;
    base = std::move(guess);
    base_price = price;
    add_scaled(-1, base.data(), sums.data(), n_);
    change = newton_step(sums, mobility, price_shift);
  }
}

}  // namespace lindep
