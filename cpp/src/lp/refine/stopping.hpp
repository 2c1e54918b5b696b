// When the interior-point method stops: at its target, or once rounding spoils its steps.
#pragma once

#include <cmath>

#include "base/team.hpp"
#include "lp/tuning.hpp"

namespace lindep {

class Stopping {
 public:
  explicit Stopping(double target) : target_(target) {}

  /// The complementarity to start with, from a point that has this gap.
  [[nodiscard]] double first_gap(double gap) const {
    return std::max(gap, kTuning.refine.least_start * target_);
  }

  [[nodiscard]] bool goes_on(Index steps, Team& team) const {
    return steps < kTuning.refine.max_steps && stalls_ < kTuning.refine.max_stalls &&
           least_ > target_ && !team.out_of_time();
  }

  /// Whether rounding can spoil a step, so that it must be judged by its true gap.
  [[nodiscard]] bool is_near(double complementarity) const {
    return complementarity < kTuning.refine.check_below * target_;
  }

  /// Notes a step's true gap, and tells whether it is the least so far.
  bool is_best(double gap, double complementarity) {
    if (is_near(complementarity) && gap > kTuning.refine.stall_ratio * least_) ++stalls_;
    const bool is_less = gap < least_;
    if (is_less) least_ = gap;
    return is_less;
  }

  /// For a larger problem, to which the gaps so far do not apply.
  void forget_gaps() { least_ = HUGE_VAL; }

 private:
  double target_, least_ = HUGE_VAL;
  int stalls_ = 0;
};

}  // namespace lindep
