#include "lp/pdhg.hpp"

#include <cmath>

#include <numeric>

#include "numeric/dense.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

constexpr double kGain = 0.3;
constexpr Index kFewestSteps = 10;  // Between two looks at the regret.

// Sets change = to - from, and returns its squared length in the metric.
double difference(Values to, Values from, Values metric, std::span<double> change) {
  return vectorized([=]() LINDEP_INLINE {
    double length = 0;
#pragma omp simd reduction(+ : length)
    for (Index i = 0; i < ssize(to); ++i) {
      const double step = change[i] = to[i] - from[i];
      length += step * step / metric[i];
    }
    return length;
  });
}

class Pdhg {
 public:
  Pdhg(const Saddle& saddle, const BothSides<Vector>& metric, Coupling& coupling,
       const Point& start, BothSides<Vector> prices, StepSize& steps, Team& team)
      : saddle_(saddle),
        metric_(metric),
        coupling_(coupling),
        steps_(steps),
        team_(team),
        point_(start),
        mean_(start),
        next_(start.value),
        change_(start.value),
        prices_(std::move(prices)) {}

  [[nodiscard]] const Point& last() const { return point_; }
  [[nodiscard]] const Point& mean() const { return mean_; }
  [[nodiscard]] Index bytes_read() const { return bytes_read_; }

  void step() {
    double size = 0;
    do {
      size = steps_.size;
    } while (!attempt(size));
    bytes_read_ += saddle_.push(kDuals, change_[kDuals], point_.pull[kWeights], team_);
    add_scaled(1, shift_.data(), point_.pull[kDuals].data(), ssize(shift_));
    std::swap(point_.value, next_);
    total_size_ += size;
    team_.run(2, 10 * static_cast<double>(next_[kWeights].size() + shift_.size()),
              [&](Index task, int) {
                const auto part = task == 0 ? &Point::value : &Point::pull;
                for (const Side side : kSides)
                  blend(size / total_size_, (point_.*part)[side], (mean_.*part)[side]);
              });
  }

 private:
  // Written so that a variable that stays at a limit averages to exactly that limit.
  static void blend(double share, const Vector& x, Vector& mean) {
    if (share == 1) {
      mean = x;
      return;
    }
    vectorized([=, from = x.data(), to = mean.data(), n = ssize(x)]() LINDEP_INLINE {
      for (Index i = 0; i < n; ++i) to[i] += share * (from[i] - to[i]);
    });
  }

  // Each of these returns the squared length of its move.
  double advance_weights(double size) {
    const Box& box = saddle_.box[kWeights];
    const Vector& from = point_.value[kWeights];
    Vector& to = next_[kWeights];
    Vector lengths(box.n_groups());
    team_.run(box.n_groups(), 20 * static_cast<double>(box.size()), [&](Index l, int) {
      ascend(box, l, from, point_.pull[kWeights], metric_[kWeights], size, prices_[kWeights][l],
             to);
      lengths[l] = difference(box.part(to, l), box.part(from, l), box.part(metric_[kWeights], l),
                              box.part(change_[kWeights], l));
    });
    return std::accumulate(lengths.begin(), lengths.end(), 0.0);
  }

  double advance_duals(double size) {
    const Vector& from = point_.value[kDuals];
    const double coupled = coupling_.ascend(from, ahead_, size, prices_[kDuals][0], next_[kDuals]);
    return coupled + difference(next_[kDuals], from, metric_[kDuals], change_[kDuals]);
  }

  bool attempt(double size) {
    double movement = advance_weights(size);
    shift_.assign(point_.pull[kDuals].size(), 0);
    bytes_read_ += saddle_.push(kWeights, change_[kWeights], shift_, team_);
    ahead_ = point_.pull[kDuals];
    add_scaled(2, shift_.data(), ahead_.data(), ssize(ahead_));
    movement += advance_duals(size);

    const double interaction = 2 * std::abs(dot(change_[kDuals], shift_));
    if (interaction == 0) {
      if (movement > 0) steps_.size *= 1 + std::pow(++steps_.attempts, -0.6);
      return true;
    }
    const double limit = movement / interaction;
    const double k = ++steps_.attempts;
    steps_.size = std::min((1 - std::pow(k, -0.3)) * limit, (1 + std::pow(k, -0.6)) * size);
    return !(size > limit);
  }

  const Saddle& saddle_;
  const BothSides<Vector>& metric_;
  Coupling& coupling_;
  StepSize& steps_;
  Team& team_;
  Point point_, mean_;
  BothSides<Vector> next_, change_, prices_;
  Vector shift_, ahead_;  // The change in the duals' pull, and that pull one step further on.
  double total_size_ = 0;
  Index bytes_read_ = 0;
};

}  // namespace

Point run_pdhg(const Saddle& saddle, const BothSides<Vector>& metric, Coupling& coupling,
               const Point& start, const Regret& before, Index max_steps, StepSize& steps,
               Report::Counts& counts, Team& team) {
  Pdhg method(saddle, metric, coupling, start, before.prices(), steps, team);
  max_steps = std::max(max_steps, kFewestSteps);
  const Point* best = nullptr;
  double regret = HUGE_VAL;
  Index taken = 0;
  do {
    const Index until = std::min(max_steps, taken + std::max(kFewestSteps, taken / 2));
    for (; taken < until && (taken == 0 || !team.out_of_time()); ++taken) method.step();
    const double of_last = Regret(saddle, method.last(), team).total;
    const double of_mean = Regret(saddle, method.mean(), team).total;
    best = of_last <= of_mean ? &method.last() : &method.mean();
    regret = std::min(of_last, of_mean);
  } while (regret > kGain * before.total && taken < max_steps && !team.out_of_time());
  counts.screen_steps += taken;
  counts.screen_bytes += method.bytes_read();

  return *best;
}

}  // namespace lindep
