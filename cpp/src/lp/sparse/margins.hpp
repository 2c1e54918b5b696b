// One pass over sparse scores, for the LP's objective at some weights and the rows that decide it.
//
// Of the n (L - 1) margins, only the smallest are kept, so the memory does not grow with L.
#pragma once

#include "base/team.hpp"
#include "lp/sparse/scores.hpp"

namespace lindep {

/// A row of the LP.
struct Margin {
  double value;
  std::int32_t sample, rival;
};

struct SmallestMargins {
  /// `costs` has a mean of 1, and `budget` is nu n. A sample that costs nothing has no rows.
  SmallestMargins(const SparseScores& scores, Values weights, Positions labels, Values costs,
                  double budget, Team& team);

  std::vector<Margin> rows;  ///< Ascending, and somewhat more than the budget pays for.
  double objective = 0;      ///< Minus the mean of those that it does pay for.
  double rho = 0;            ///< The largest of those.
  double mean_size = 0;      ///< Of all the margins.
};

}  // namespace lindep
