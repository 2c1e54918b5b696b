// What kind of features X has, judged by the ranks of a few hundred that are evenly spaced. So no
// feature's scale, sign or offset matters.
#pragma once

#include "fit/densities/columns.hpp"

namespace lindep {

struct Survey {
  /// Most cells hold their feature's commonest value, as word counts hold zero.
  bool mostly_tied = false;
  /// The classes differ clearly more in their features' spreads than in their places.
  bool differ_in_spread = false;
};

Survey survey(const Columns& columns, Positions varying, Team& team);

}  // namespace lindep
