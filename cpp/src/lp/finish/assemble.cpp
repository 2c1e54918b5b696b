#include "lp/finish/assemble.hpp"

#include <cmath>
#include <limits>

#include "lindep/options.hpp"

namespace lindep {

void require_lp(double n_entries, double bytes_per_entry, std::string_view name,
                std::string_view remedy) {
  if (n_entries > std::numeric_limits<std::int32_t>::max()) {
    throw TooLarge(message(name, " has ", fixed_point(n_entries, 0),
                           " entries, and the limit is 2^31 - 1. ", remedy));
  }
  require_memory(bytes_per_entry * n_entries, name, remedy);
}

void require_whole_lp(const Scores::Shape& shape, double bytes_per_entry) {
  const auto n_rows = static_cast<double>(shape.n_samples * (shape.n_classes - 1));
  const auto n_sources = static_cast<double>(shape.n_sources);
  require_lp(n_rows * (2 * n_sources + 2) + n_sources * static_cast<double>(shape.n_classes),
             bytes_per_entry, "The whole LP", "The default solver, \"highs\", never builds it.");
}

void add_soft_margin(LinearProgram& lp, double budget, Values slack_costs, Positions slack_rows,
                     Values totals) {
  const Index n_rows = ssize(lp.row_lower);
  for (Index r = 0; r < n_rows; ++r) lp.add_entry(r, -1);
  lp.end_column(-budget, -HUGE_VAL, HUGE_VAL);
  for (Index s = 0, r = 0; s < ssize(slack_costs); ++s) {
    for (const Index end = r + slack_rows[s]; r < end; ++r) lp.add_entry(r, 1);
    lp.end_column(slack_costs[s], 0, HUGE_VAL);
  }
  lp.row_upper.assign(n_rows, HUGE_VAL);
  for (Vector* bounds : {&lp.row_lower, &lp.row_upper}) {
    bounds->insert(bounds->end(), totals.begin(), totals.end());
  }
}

LinearProgram assemble(const Subproblem& subproblem, double unit, Team& team) {
  const Saddle& saddle = subproblem.saddle;
  const auto& [weights, duals] = saddle.box;
  // What the fixed variables contribute: the gradients, less the working set's part in them.
  BothSides<Vector> fixed = subproblem.point.gradient;
  for (const Side side : kSides) {
    Vector back = subproblem.point.value[side];
    std::ranges::transform(back, back.begin(), std::negate());
    saddle.update_gradient(side, back, fixed[other(side)], team);
  }

  LinearProgram lp;
  const auto incidences = saddle.incidences();
  Index n_entries = 2 * duals.size();
  for (Index l = 0; l < saddle.n_classes(); ++l)
    n_entries += weights.size(l) * (ssize(incidences[l]) + 1);
  lp.indices.reserve(n_entries);
  lp.values.reserve(n_entries);
  for (Index l = 0; l < saddle.n_classes(); ++l) {
    const auto block = subproblem.blocks[l]->dense();
    for (Index k = 0, i = weights.starts[l]; k < weights.size(l); ++k, ++i) {
      for (const auto [row, slot, sign] : incidences[l]) {
        lp.add_entry(row, sign * block->row(slot)[k] / unit);
      }
      lp.add_entry(duals.size() + l, 1);
      lp.end_column(0 - fixed[kWeights][i] / unit, weights.lower[i], weights.upper[i]);
      team.poll();
    }
  }
  for (const double gradient : fixed[kDuals]) lp.row_lower.push_back(gradient / unit);
  add_soft_margin(lp, duals.totals[0], duals.upper, Indices(duals.size(), 1), weights.totals);
  return lp;
}

}  // namespace lindep
