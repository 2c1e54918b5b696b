#include "lp/interior_point.hpp"

#include <cmath>

#include <numeric>

#include "numeric/simd.hpp"

namespace lindep {
namespace {

constexpr double kToBoundary = 0.995;
constexpr int kCorrectors = 3;

// How far entering may move a variable off its limit, as a share of its range.
struct Entry {
  double deepest, shallowest;
  double jolt;  // What the other side bears, per variable and in units of mu.
};
constexpr BothSides<Entry> kEntries{{{0.1, 0.02, 20}, {0.02, 1e-6, 0.5}}};

// The regret that a shift in the pulls gives the variables that are free to follow it.
double jolt(const Box& box, const Vector& x, const Vector& shift) {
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

// How far x can go along dx and stay positive, as an inverse.
double inverse_reach(const Vector& x, const Vector& dx) {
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
  return dot(pairs.room[kWeights], pairs.z[kWeights]) + dot(pairs.room[kDuals], pairs.z[kDuals]);
}

}  // namespace

InteriorPoint::InteriorPoint(Core core, BothSides<Vector> prices, double regret, Team& team)
    : core_(std::move(core)), team_(team), prices_(std::move(prices)) {
  BothSides<std::vector<bool>> all;
  for (const Side s : kSides) {
    all[s].assign(core_.saddle.box[s].size(), true);
    at_.room[s].resize(2 * all[s].size());
    at_.z[s].resize(2 * all[s].size());
  }
  const double mu = 2 * regret / n_pairs();
  for (const Side s : kSides) inside_[s] = choose_inside(s, mu);
  enter(all, mu);
}

// Deeper is quicker, unless it jolts the other side: thousands enter together and in step, and
// would undo the screen.
double InteriorPoint::choose_inside(Side side, double mu) {
  const auto& [weights, duals] = core_.saddle.box;
  const auto [deepest, shallowest, bearable_jolt] = kEntries[side];
  // A few weights would move a multitude of rows, most of which are outside the core.
  if (side == kWeights && weights.size() <= duals.size()) return shallowest;
  const Box& box = core_.saddle.box[other(side)];
  const double bearable =
      bearable_jolt * mu * static_cast<double>(std::max(box.size(), duals.size()));
  const std::vector<bool> all(core_.saddle.box[side].size(), true);
  for (double inside = deepest; inside > shallowest;) {
    Vector change = place(side, all, mu, inside);
    add_scaled(-1, core_.point.value[side].data(), change.data(), ssize(change));
    Vector shift(box.size());
    core_.saddle.push(side, change, shift, team_);
    const double felt = jolt(box, core_.point.value[other(side)], shift);
    if (!(felt > bearable)) return inside;
    inside *= std::max(bearable / felt / 2, 0.03);
  }
  return shallowest;
}

double InteriorPoint::n_pairs() const {
  return static_cast<double>(at_.z[kWeights].size() + at_.z[kDuals].size());
}

double InteriorPoint::complementarity() const { return inner_product(at_); }

void InteriorPoint::grow(Core larger, const Selection& places) {
  const double mu = complementarity() / n_pairs();
  BothSides<std::vector<bool>> fresh;
  for (const Side s : kSides) {
    const Index n = larger.saddle.box[s].size();
    const Index n_old = ssize(places[s]);
    Vector values = larger.point.value[s];
    scatter(core_.point.value[s], places[s], values);
    larger.saddle.move(s, values, larger.point, team_);
    for (Vector* pairs : {&at_.room[s], &at_.z[s]}) {
      Vector moved(2 * n);
      for (Index i = 0; i < n_old; ++i) {
        moved[places[s][i]] = (*pairs)[i];
        moved[n + places[s][i]] = (*pairs)[n_old + i];
      }
      *pairs = std::move(moved);
    }
    fresh[s].assign(n, true);
    for (const Index place : places[s]) fresh[s][place] = false;
  }
  equations_.reset();
  core_ = std::move(larger);

  enter(fresh, mu);
}

// Puts each fresh variable on the central path, no further from its value than its pull calls for,
// and returns the side's values.
Vector InteriorPoint::place(Side side, const std::vector<bool>& fresh, double mu, double inside) {
  Vector values = core_.point.value[side];
  const Box& box = core_.saddle.box[side];
  const Index n = box.size();
  for (Index g = 0; g < box.n_groups(); ++g) {
    for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
      if (!fresh[i]) continue;
      const double range = box.upper[i] - box.lower[i];
      const double excess = core_.point.pull[side][i] - prices_[side][g];
      const auto least = [&](double z) { return mu / (std::max(z, 0.0) + mu / (inside * range)); };
      const double below =
          std::clamp(values[i] - box.lower[i], least(-excess), range - least(excess));
      const double above = std::max(range - below, least(excess));
      values[i] = box.lower[i] + below;
      at_.room[side][i] = below;
      at_.room[side][n + i] = above;
      at_.z[side][i] = mu / below;
      at_.z[side][n + i] = mu / above;
    }
  }
  return values;
}

// The equations that this breaks are linear, and Newton's steps mend them.
void InteriorPoint::enter(const BothSides<std::vector<bool>>& fresh, double mu) {
  BothSides<Vector> values;
  for (const Side s : kSides) values[s] = place(s, fresh[s], mu, inside_[s]);
  for (const Side s : kSides) core_.saddle.move(s, values[s], core_.point, team_);
  equations_ = std::make_unique<NormalEquations>(core_, team_);
}

std::optional<InteriorPoint::Step> InteriorPoint::plan() {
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
      target[s][i] += centre - step.pairs.room[s][i] * step.pairs.z[s][i];
  }
  step = direction(target);
  for (int corrector = 0; corrector < kCorrectors && recentre(centre, target, step);) ++corrector;
  if (!std::isfinite(inner_product(step.pairs))) return std::nullopt;
  return step;
}

bool InteriorPoint::linearise() {
  BothSides<Vector> theta;
  for (const Side s : kSides) {
    const Box& box = core_.saddle.box[s];
    const Index n = box.size();
    const Vector& room = at_.room[s];
    const Vector& z = at_.z[s];
    theta[s].resize(n);
    imbalance_[s].resize(n);
    lack_[s] = box.totals;
    for (Index g = 0; g < box.n_groups(); ++g) {
      for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
        theta[s][i] = room[i] * room[n + i] / (z[i] * room[n + i] + z[n + i] * room[i]);
        imbalance_[s][i] = core_.point.pull[s][i] - prices_[s][g] + z[i] - z[n + i];
      }
      const auto values = box.part(core_.point.value[s], g);
      lack_[s][g] -= std::reduce(values.begin(), values.end());
    }
  }
  return equations_->factor(theta);
}

// Newton's direction for changing each pair's product by `target`.
InteriorPoint::Step InteriorPoint::direction(const BothSides<Vector>& target) const {
  BothSides<Vector> push = imbalance_;
  for (const Side s : kSides) {
    vectorized([n = ssize(push[s]), to = push[s].data(), t = target[s].data(),
                room = at_.room[s].data()]() LINDEP_INLINE {
      for (Index i = 0; i < n; ++i) to[i] += t[i] / room[i] - t[n + i] / room[n + i];
    });
  }
  auto [value, price] = equations_->solve(push, lack_);
  Step step{.pairs = {}, .price = std::move(price)};
  for (const Side s : kSides) {
    const Index n = ssize(value[s]);
    Vector& room = step.pairs.room[s] = std::move(value[s]);
    room.resize(2 * n);
    std::transform(room.begin(), room.begin() + n, room.begin() + n, std::negate());
    step.pairs.z[s].resize(2 * n);
    vectorized([=, dz = step.pairs.z[s].data(), dx = room.data(), t = target[s].data(),
                z = at_.z[s].data(), x = at_.room[s].data()]() LINDEP_INLINE {
#pragma omp simd
      for (Index i = 0; i < 2 * n; ++i) dz[i] = (t[i] - z[i] * dx[i]) / x[i];
    });
  }
  for (const Side s : kSides) {
    step.length[s] =
        kToBoundary / std::max({kToBoundary, inverse_reach(at_.room[s], step.pairs.room[s]),
                                inverse_reach(at_.z[other(s)], step.pairs.z[other(s)])});
  }
  return step;
}

// The pairs' products after moving by `length` along `change`, which may be empty.
BothSides<Vector> InteriorPoint::products(const Pairs& change, BothSides<double> length) const {
  BothSides<Vector> result = at_.room;
  for (const Side s : kSides) {
    Vector z = at_.z[s];
    add_scaled(length[s], change.room[s].data(), result[s].data(), ssize(change.room[s]));
    add_scaled(length[other(s)], change.z[s].data(), z.data(), ssize(change.z[s]));
    std::ranges::transform(result[s], z, result[s].begin(), std::multiplies());
  }
  return result;
}

// Gondzio's corrector: aims further, and pulls the products that would then stray back to the
// centre.
bool InteriorPoint::recentre(double centre, BothSides<Vector>& target, Step& step) const {
  if (std::ranges::min(step.length) > 0.9) return false;
  const auto further = [&](Side s) { return std::min(1.0, 1.5 * step.length[s] + 0.1); };
  BothSides<Vector> nudged = products(step.pairs, {further(kWeights), further(kDuals)});
  for (const Side s : kSides) {
    for (Index i = 0; i < ssize(nudged[s]); ++i) {
      const double stray = std::clamp(nudged[s][i], 0.1 * centre, 10 * centre) - nudged[s][i];
      nudged[s][i] = target[s][i] + std::max(stray, -10 * centre);
    }
  }
  Step longer = direction(nudged);
  if (longer.length[0] + longer.length[1] < 1.01 * (step.length[0] + step.length[1])) return false;
  target = std::move(nudged);
  step = std::move(longer);
  return true;
}

void InteriorPoint::take(const Step& step) {
  const auto add = [](double length, const Vector& change, Vector& x) {
    add_scaled(length, change.data(), x.data(), ssize(x));
  };
  for (const Side s : kSides) {
    Vector value = core_.point.value[s];
    add(step.length[s], step.pairs.room[s], value);
    core_.saddle.move(s, value, core_.point, team_);
    add(step.length[s], step.pairs.room[s], at_.room[s]);
    add(step.length[other(s)], step.pairs.z[s], at_.z[s]);
    add(step.length[other(s)], step.price[s], prices_[s]);
  }
}

}  // namespace lindep
