#include "lp/refine.hpp"

#include <cmath>
#include <numeric>

#include "lp/knob.hpp"
#include "lp/normal_equations.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

constexpr Index kMaxSteps = 100;
constexpr double kToBoundary = 0.995;

// A side with n variables has 2 n complementary pairs: first the lower limits, then the upper ones.
struct Pairs {
  BothSides<Vector> room;  // The distance to the limit.
  BothSides<Vector> z;
};

struct Direction {
  Pairs pairs;
  BothSides<Vector> price;
  // A side's values move with the other side's multipliers and prices: they are one LP's variables.
  BothSides<double> length{};
};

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

class InteriorPoint {
 public:
  InteriorPoint(Core& core, double regret, Team& team)
      : saddle_(core.saddle), point_(core.point), team_(team), equations_(core, team) {
    n_pairs_ = 2 * static_cast<double>(saddle_.box[kWeights].size() + saddle_.box[kDuals].size());
    start(knob("MU", 1) * regret / n_pairs_);
  }

  [[nodiscard]] double complementarity() const {
    return dot(at_.room[kWeights], at_.z[kWeights]) + dot(at_.room[kDuals], at_.z[kDuals]);
  }

  bool step() {
    if (!linearise()) return false;
    const double mu = complementarity() / n_pairs_;
    BothSides<Vector> target = products({}, {});
    for (Vector& side : target) std::ranges::transform(side, side.begin(), std::negate());
    Direction move = direction(target);

    double predicted = 0;
    for (const Vector& side : products(move.pairs, move.length))
      predicted += std::reduce(side.begin(), side.end());
    const double centre = mu * std::pow(predicted / n_pairs_ / mu, knob("SIGP", 3));
    const double second = std::pow(std::min(move.length[0], move.length[1]), knob("SECOND", 0));
    for (const Side s : kSides) {
      for (Index i = 0; i < ssize(target[s]); ++i) {
        target[s][i] += centre - second * move.pairs.room[s][i] * move.pairs.z[s][i];
      }
    }
    move = direction(target);
    const int most = knob("GONDZIO", 3);
    for (int corrector = 0; corrector < most && recentre(centre, target, move);) ++corrector;
    if (!std::isfinite(dot(move.pairs.room[kWeights], move.pairs.z[kWeights]) +
                       dot(move.pairs.room[kDuals], move.pairs.z[kDuals])))
      return false;
    advance(move);
    TRACE("      compl %.3g lengths %.2f %.2f\n", complementarity(), move.length[0],
          move.length[1]);
    return true;
  }

 private:
  // Each variable goes to the point of the central path that is nearest to its value and its pull.
  void start(double mu) {
    const Regret regret(saddle_, point_, team_);
    BothSides<Vector> values = point_.value;
    const double inside = knob("INSIDE", 0.1);
    for (const Side s : kSides) {
      const Box& box = saddle_.box[s];
      const Index n = box.size();
      prices_[s] = regret.best[s].prices;
      at_.room[s].resize(2 * n);
      at_.z[s].resize(2 * n);
      for (Index g = 0; g < box.n_groups(); ++g) {
        for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
          const double range = box.upper[i] - box.lower[i];
          const double excess = point_.pull[s][i] - prices_[s][g];
          const auto least = [&](double z) {
            return mu / (std::max(z, 0.0) + mu / (inside * range));
          };
          const double x =
              std::clamp(values[s][i] - box.lower[i], least(-excess), range - least(excess));
          values[s][i] = box.lower[i] + x;
          at_.room[s][i] = x;
          at_.room[s][n + i] = range - x;
          at_.z[s][i] = mu / x;
          at_.z[s][n + i] = mu / (range - x);
        }
      }
    }
    for (const Side s : kSides) saddle_.move(s, values[s], point_, team_);
  }

  bool linearise() {
    BothSides<Vector> theta;
    for (const Side s : kSides) {
      const Box& box = saddle_.box[s];
      const Index n = box.size();
      const Vector& room = at_.room[s];
      const Vector& z = at_.z[s];
      theta[s].resize(n);
      imbalance_[s].resize(n);
      lack_[s] = box.totals;
      for (Index g = 0; g < box.n_groups(); ++g) {
        for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i) {
          theta[s][i] = 1 / (z[i] / room[i] + z[n + i] / room[n + i]);
          imbalance_[s][i] = point_.pull[s][i] - prices_[s][g] + z[i] - z[n + i];
          lack_[s][g] -= point_.value[s][i];
        }
      }
    }
    return equations_.factor(theta);
  }

  // Newton's direction for changing each pair's product by `target`.
  [[nodiscard]] Direction direction(const BothSides<Vector>& target) const {
    BothSides<Vector> push = imbalance_;
    for (const Side s : kSides) {
      vectorized([n = ssize(push[s]), to = push[s].data(), t = target[s].data(),
                  room = at_.room[s].data()]() LINDEP_INLINE {
        for (Index i = 0; i < n; ++i) to[i] += t[i] / room[i] - t[n + i] / room[n + i];
      });
    }
    auto [value, price] = equations_.solve(push, lack_);
    Direction move{.pairs = {}, .price = std::move(price)};
    for (const Side s : kSides) {
      const Index n = ssize(value[s]);
      Vector& room = move.pairs.room[s] = std::move(value[s]);
      room.resize(2 * n);
      std::transform(room.begin(), room.begin() + n, room.begin() + n, std::negate());
      move.pairs.z[s].resize(2 * n);
      vectorized([=, dz = move.pairs.z[s].data(), dx = room.data(), t = target[s].data(),
                  z = at_.z[s].data(), x = at_.room[s].data()]() LINDEP_INLINE {
#pragma omp simd
        for (Index i = 0; i < 2 * n; ++i) dz[i] = (t[i] - z[i] * dx[i]) / x[i];
      });
    }
    for (const Side s : kSides) {
      move.length[s] =
          kToBoundary / std::max({kToBoundary, inverse_reach(at_.room[s], move.pairs.room[s]),
                                  inverse_reach(at_.z[other(s)], move.pairs.z[other(s)])});
    }
    return move;
  }

  // The pairs' products after moving by `length` along `change`, which may be empty.
  [[nodiscard]] BothSides<Vector> products(const Pairs& change, BothSides<double> length) const {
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
  bool recentre(double centre, BothSides<Vector>& target, Direction& move) const {
    if (std::ranges::min(move.length) > 0.9) return false;
    const auto further = [&](Side s) { return std::min(1.0, 1.5 * move.length[s] + 0.1); };
    BothSides<Vector> nudged = products(move.pairs, {further(kWeights), further(kDuals)});
    for (const Side s : kSides) {
      for (Index i = 0; i < ssize(nudged[s]); ++i) {
        const double stray = std::clamp(nudged[s][i], 0.1 * centre, 10 * centre) - nudged[s][i];
        nudged[s][i] = target[s][i] + std::max(stray, -10 * centre);
      }
    }
    Direction longer = direction(nudged);
    if (longer.length[0] + longer.length[1] < 1.01 * (move.length[0] + move.length[1]))
      return false;
    target = std::move(nudged);
    move = std::move(longer);
    return true;
  }

  void advance(const Direction& move) {
    for (const Side s : kSides) {
      const auto add = [](double length, const Vector& change, Vector& x) {
        add_scaled(length, change.data(), x.data(), ssize(x));
      };
      Vector value = point_.value[s];
      add(move.length[s], move.pairs.room[s], value);
      saddle_.move(s, value, point_, team_);
      add(move.length[s], move.pairs.room[s], at_.room[s]);
      add(move.length[other(s)], move.pairs.z[s], at_.z[s]);
      add(move.length[other(s)], move.price[s], prices_[s]);
    }
  }

  const Saddle& saddle_;
  Point& point_;
  Team& team_;
  NormalEquations equations_;
  double n_pairs_;
  Pairs at_;
  BothSides<Vector> prices_, imbalance_, lack_;
};

// The core's point, made feasible.
Point repaired(const Core& core, Team& team) {
  Point point = core.point;
  for (const Side side : kSides) {
    Vector value = point.value[side];
    repair(core.saddle.box[side], value);
    core.saddle.move(side, value, point, team);
  }
  return point;
}

}  // namespace

Index refine(Core& core, double regret, double target, Team& team) {
  Point best = core.point;
  double least = HUGE_VAL;
  InteriorPoint method(core, regret, team);
  Index steps = 0;
  for (int stalls = 0; steps < kMaxSteps && stalls < 4 && least > target && !team.out_of_time();) {
    if (!method.step()) break;
    ++steps;
    const double complementarity = method.complementarity();
    team.announce("refine", std::log(complementarity / regret) / std::log(target / regret));
    if (complementarity > 1000 * target) continue;
    // Rounding can spoil the last steps, so each is judged by its true regret.
    Point point = repaired(core, team);
    const double now = Regret(core.saddle, point, team).total;
    stalls += static_cast<int>(now > 0.9 * least);
    if (now < least) {
      least = now;
      best = std::move(point);
    }
  }
  core.point = least < HUGE_VAL ? std::move(best) : repaired(core, team);
  return steps;
}

}  // namespace lindep
