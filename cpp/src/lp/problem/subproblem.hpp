// The saddle problem on a working set, with its blocks read from the tensor in double precision.
#pragma once

#include "lp/problem/exact_block.hpp"
#include "lp/problem/merged_sources.hpp"

namespace lindep {

struct Subproblem : Restriction {
  /// Reads the blocks from the tensor. Entries that a `smaller` subproblem has may be copied from
  /// it.
  Subproblem(Restriction restriction, const MergedSources& tensor, Team& team,
             const Subproblem* smaller = nullptr);

  Subproblem(Restriction restriction, std::vector<std::shared_ptr<const ExactBlock>> given)
      : Restriction(std::move(restriction)), blocks(std::move(given)) {
    saddle.blocks.assign(blocks.begin(), blocks.end());
  }

  /// Its point, made feasible.
  [[nodiscard]] Point repaired(Team& team) const;

  std::vector<std::shared_ptr<const ExactBlock>> blocks;  ///< The saddle's.
  /// A sparse tensor's blocks at every sample, which it would be slow to read again.
  std::vector<std::shared_ptr<const GroupedBlock>> columns;
};

/// For each side, the floating-point operations of an interior-point step that factors a matrix on
/// that side, if no column of a block costs more than `column_height` dense entries.
BothSides<double> newton_step_flops(const Saddle& saddle, double column_height);

/// Whether refine/row_factor.hpp factors the rows' matrix faster than Cholesky's method does.
bool splits_rows(const Saddle& saddle);

}  // namespace lindep
