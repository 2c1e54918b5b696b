// Which variables may still change.
//
// Moving a variable from one limit to the other costs its range times the distance of its pull from
// its group's price, and all the moves that lead to an optimum cost about the regret together. So
// the undecided variables are those between their limits or at the wrong one, and the nearest of
// the rest.
#pragma once

#include <numeric>

#include "lp/saddle.hpp"

namespace lindep {

struct Allowance {
  double regrets = 0;  ///< Take the nearest until their moves cost this multiple of the regret,
  double share =
      0;  ///< and in each group, at each limit, at least this share of its unsettled ones
  double count = 0;  ///< plus this many.
  double slack = 0;  ///< A variable within this share of its range from a limit is at it.
};

/// A variable's distance from the price is measured against its sensitivity, if any are given.
Indices undecided(Side side, const Saddle& saddle, const Point& point, const Regret& regret,
                  Values sensitivities, const Allowance& allowance, Team& team);

/// Selects the whole of each group for which `wanted(group, number selected)` holds.
template <class Wanted>
void complete_groups(const Box& box, Indices& selected, const Wanted& wanted) {
  Indices completed;
  auto first = selected.begin();
  for (Index g = 0; g < box.n_groups(); ++g) {
    const auto last = std::lower_bound(first, selected.end(), box.starts[g + 1]);
    if (wanted(g, last - first)) {
      completed.resize(completed.size() + box.size(g));
      std::iota(completed.end() - box.size(g), completed.end(), box.starts[g]);
    } else {
      completed.insert(completed.end(), first, last);
    }
    first = last;
  }
  selected = std::move(completed);
}

}  // namespace lindep
