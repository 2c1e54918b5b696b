// Prices the fixed variables during the interior-point method, as column generation does (Gondzio,
// Gonzalez-Brevis and Munari, "New developments in the primal-dual column generation technique",
// 2013).
//
// No working set is safe in advance. A class with small duals can move far at almost no cost, and
// take rows past the margin that looked safe. Found afterwards, such a miss costs a whole new
// solve. So each step is first tried on the quantised scores. It is cut short of where a fixed
// variable's reduced cost would change sign, and the variables that come near to that join the
// working set, while they can still enter close to the central path.
#pragma once

#include "lp/refine/interior_point.hpp"

namespace lindep {

class StepGuard {
 public:
  /// `part` is the problem on the `guarded` variables, with approximate blocks and exact gradients.
  StepGuard(Restriction part, Selection guarded, Team& team)
      : quantized_(std::move(part.saddle)),
        seen_(std::move(part.point)),
        guarded_(std::move(guarded)),
        team_(team) {}

  /// Shortens `step` as needed, and returns the variables that should join the working set.
  Selection limit(const InteriorPoint& method, const Selection& working_set,
                  InteriorPoint::Step& step);

 private:
  /// The share of its reduced cost that a step would use up, and the variable.
  using Threat = std::pair<double, std::int32_t>;

  [[nodiscard]] std::vector<Threat> threats(Side side, const Indices& in_working_set,
                                            const Vector& multipliers, const Vector& shift,
                                            const Vector& multiplier_shift) const;

  Saddle quantized_;
  Point seen_;
  Selection guarded_;
  Team& team_;
  bool finished_ = false;  // Whether the steps have become too small to need a guard.
};

}  // namespace lindep
