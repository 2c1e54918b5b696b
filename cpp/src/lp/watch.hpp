// Follows the pulls on the variables outside the core, through the sketch.
//
// No selection is safe in advance. A class with little dual weight can move far at almost no cost,
// and takes rows past the margin that looked decided. Found afterwards, such a miss costs a whole
// new solve. So each interior-point step is tried on the sketch first. It stops short of where a
// frozen variable would want to leave its limit, and the variables that it threatens join the core
// while they can still do so without a jolt.
#pragma once

#include "lp/interior_point.hpp"

namespace lindep {

class Watch {
 public:
  /// `part` is the game on the `watched` variables, with approximate blocks and exact pulls.
  Watch(Restriction part, Selection watched, Team& team)
      : sketch_(std::move(part.saddle)),
        seen_(std::move(part.point)),
        watched_(std::move(watched)),
        team_(team) {}

  /// Shortens `step` as needed, and returns the variables that should join the core.
  Selection guard(const InteriorPoint& method, const Selection& core, InteriorPoint::Step& step);

 private:
  /// The share of its distance from the price that a step would use up, and the variable.
  using Threat = std::pair<double, std::int32_t>;

  [[nodiscard]] std::vector<Threat> threats(Side side, const Indices& in_core, const Vector& prices,
                                            const Vector& shift, const Vector& price_shift) const;

  Saddle sketch_;
  Point seen_;
  Selection watched_;
  Team& team_;
  bool calm_ = false;
};

}  // namespace lindep
