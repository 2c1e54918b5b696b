#include "lp/screen/pdhg.hpp"

#include <cmath>
#include <numeric>

#include "linalg/dense.hpp"
#include "lp/tuning.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

// Sets change = to - from, and returns its squared length in the scaled norm.
double difference(Values to, Values from, Values scaling, std::span<double> change) {
  return vectorized([=]() LINDEP_INLINE {
    double length = 0;
#pragma omp simd reduction(+ : length)
    for (Index i = 0; i < ssize(to); ++i) {
      const double step = change[i] = to[i] - from[i];
      length += step * step / scaling[i];
    }
    return length;
  });
}

class Pdhg {
 public:
  Pdhg(const Saddle& saddle, const BothSides<Vector>& scaling, DualPreconditioner& preconditioner,
       const Point& start, BothSides<Vector> multipliers, StepSize& steps, Team& team)
      : saddle_(saddle),
        scaling_(scaling),
        preconditioner_(preconditioner),
        steps_(steps),
        team_(team),
        point_(start),
        mean_(start),
        next_(start.value),
        change_(start.value),
        multipliers_(std::move(multipliers)) {}

  [[nodiscard]] const Point& last() const { return point_; }
  [[nodiscard]] const Point& mean() const { return mean_; }
  [[nodiscard]] Index bytes_read() const { return bytes_read_; }

  void step() {
    double size = 0;
    do {
      size = steps_.size;
    } while (!attempt(size));
    bytes_read_ +=
        saddle_.update_gradient(kDuals, change_[kDuals], point_.gradient[kWeights], team_);
    add_scaled(1, shift_.data(), point_.gradient[kDuals].data(), ssize(shift_));
    std::swap(point_.value, next_);
    total_size_ += size;
    team_.run(2, 10 * static_cast<double>(next_[kWeights].size() + shift_.size()),
              [&](Index task, int) {
                const auto part = task == 0 ? &Point::value : &Point::gradient;
                for (const Side side : kSides)
                  blend(size / total_size_, (point_.*part)[side], (mean_.*part)[side]);
              });
  }

 private:
  // Written so that a variable that stays at a bound averages to exactly that bound.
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
      ascend(box, l, from, point_.gradient[kWeights], scaling_[kWeights], size,
             multipliers_[kWeights][l], to);
      lengths[l] = difference(box.part(to, l), box.part(from, l), box.part(scaling_[kWeights], l),
                              box.part(change_[kWeights], l));
    });
    return std::accumulate(lengths.begin(), lengths.end(), 0.0);
  }

  double advance_duals(double size) {
    const Vector& from = point_.value[kDuals];
    const double coupled =
        preconditioner_.ascend(from, extrapolated_, size, multipliers_[kDuals][0], next_[kDuals]);
    return coupled + difference(next_[kDuals], from, scaling_[kDuals], change_[kDuals]);
  }

  bool attempt(double size) {
    double movement = advance_weights(size);
    shift_.assign(point_.gradient[kDuals].size(), 0);
    bytes_read_ += saddle_.update_gradient(kWeights, change_[kWeights], shift_, team_);
    extrapolated_ = point_.gradient[kDuals];
    add_scaled(2, shift_.data(), extrapolated_.data(), ssize(extrapolated_));
    movement += advance_duals(size);

    const auto& tuning = kTuning.pdhg;
    const double interaction = 2 * std::abs(dot(change_[kDuals], shift_));
    if (interaction == 0) {
      if (movement > 0) steps_.size *= 1 + std::pow(++steps_.attempts, -tuning.growth_exponent);
      return true;
    }
    const double limit = movement / interaction;
    const double k = ++steps_.attempts;
    steps_.size = std::min((1 - std::pow(k, -tuning.reduction_exponent)) * limit,
                           (1 + std::pow(k, -tuning.growth_exponent)) * size);
    return !(size > limit);
  }

  const Saddle& saddle_;
  const BothSides<Vector>& scaling_;
  DualPreconditioner& preconditioner_;
  StepSize& steps_;
  Team& team_;
  Point point_, mean_;
  BothSides<Vector> next_, change_, multipliers_;
  Vector shift_,
      extrapolated_;  // The change in the duals' gradient, and that gradient one step further on.
  double total_size_ = 0;
  Index bytes_read_ = 0;
};

}  // namespace

Point run_pdhg(const Saddle& saddle, const BothSides<Vector>& scaling,
               DualPreconditioner& preconditioner, const Point& start, const DualityGap& before,
               Index max_steps, StepSize& steps, Report::Counts& counts, Team& team) {
  Pdhg method(saddle, scaling, preconditioner, start, before.multipliers(), steps, team);
  max_steps = std::max(max_steps, kTuning.pdhg.check_interval);
  const Point* best = nullptr;
  double gap = HUGE_VAL;
  Index taken = 0;
  do {
    const Index until =
        std::min(max_steps, taken + std::max(kTuning.pdhg.check_interval, taken / 2));
    for (; taken < until && (taken == 0 || !team.out_of_time()); ++taken) method.step();
    const double of_last = DualityGap(saddle, method.last(), team).total;
    const double of_mean = DualityGap(saddle, method.mean(), team).total;
    best = of_last <= of_mean ? &method.last() : &method.mean();
    gap = std::min(of_last, of_mean);
  } while (gap > kTuning.pdhg.restart_ratio * before.total && taken < max_steps &&
           !team.out_of_time());
  counts.screen_steps += taken;
  counts.screen_bytes += method.bytes_read();

  return *best;
}

}  // namespace lindep
