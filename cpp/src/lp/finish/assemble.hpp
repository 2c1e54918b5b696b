// Equations 17 and 18, whole or on a working set, as a sparse matrix.
//
// Columns: the weights by class, the margin rho, a slack per row. Rows: the margins by sample and
// rival class, then each class's sum of weights.
#pragma once

#include "lp/finish/backend.hpp"
#include "lp/problem/scores.hpp"
#include "lp/problem/subproblem.hpp"

namespace lindep {

/// Throws TooLarge unless an LP fits 32-bit indices, and memory at this many bytes per entry.
void require_lp(double n_entries, double bytes_per_entry, std::string_view name,
                std::string_view remedy);
void require_whole_lp(const Scores::Shape& shape, double bytes_per_entry);

/// Completes an LP that has its weights' columns and its margin rows' lower bounds. Each slack
/// serves the next `slack_rows[s]` rows, and the sums of weights must equal `totals`.
void add_soft_margin(LinearProgram& lp, double budget, Values slack_costs, Positions slack_rows,
                     Values totals);

/// The scores are divided by `unit`, and the objective is the budget times that of the paper.
LinearProgram assemble(const Subproblem& subproblem, double unit, Team& team);

}  // namespace lindep
