// Which variables may still change.
//
// Moving a variable from one limit to the other costs its range times the distance of its pull from
// its group's price, and all the moves that lead to an optimum cost about the regret together. So
// the undecided variables are those between their limits or at the wrong one, and the cheapest of
// the rest.
#pragma once

#include "lp/saddle.hpp"

namespace lindep {

struct Allowance {
  double regrets;   ///< Take the cheapest moves up to this multiple of the regret,
  double share;     ///< and in each group, at each limit, at least this share of its unsettled ones
  double count;     ///< plus this many.
  double near = 0;  ///< A variable within this share of its range from a limit is at it.
};

Indices undecided(Side side, const Saddle& saddle, const Point& point, const Regret& regret,
                  Values sensitivity, Allowance allowance, Team& team);

}  // namespace lindep
