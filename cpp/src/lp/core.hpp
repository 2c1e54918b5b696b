// A restricted game with exact blocks, for the direct methods.
#pragma once

#include "lp/exact_block.hpp"
#include "lp/sources.hpp"

namespace lindep {

struct Core : Restriction {
  /// Reads the blocks from the tensor. Entries that a `smaller` core has may be copied from it.
  Core(Restriction restriction, const Sources& tensor, Team& team, const Core* smaller = nullptr);

  std::vector<std::shared_ptr<const ExactBlock>> blocks;  ///< The saddle's.
  /// A sparse tensor's blocks at every sample, which it would be slow to read again.
  std::vector<std::shared_ptr<const GroupedBlock>> columns;
};

}  // namespace lindep
