// Training rows that are not independent: those of one group, and exact copies.
//
// Copies count as unrelated if the rows take so few values that they repeat by chance, since new
// rows will then have copies among the training rows as well.
#pragma once

#include "base/matrix.hpp"
#include "base/samples.hpp"

namespace lindep {

/// For each sample, the first that it is related to, which may be itself. `x` is stored by rows.
/// `groups` has a number for each of its rows, or is empty. A row is nobody's copy if it has fewer
/// than `least_cells` cells that are neither zero nor missing.
Indices first_related(const MatrixView& x, Positions groups, const Samples& samples,
                      Index least_cells = 0);

/// The number of sets of related samples, given each sample's first.
Index count_sets(Positions firsts);

/// Whether the sets are a few that hold several classes each, as sites do. Their means would be too
/// few observations to test anything, and what a site adds to all its classes mostly cancels.
bool are_few_sites(Positions firsts, const Samples& samples);

/// Deals those sets into folds, class by class. A fold tests only classes that it trains on.
std::vector<Split> deal_folds(Positions firsts, const Samples& samples, Index n_folds);

}  // namespace lindep
