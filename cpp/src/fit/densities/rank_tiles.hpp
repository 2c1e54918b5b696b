// Ranks many features at once. Sorted tiles give the knots of ranks.hpp, and a second pass over
// each tile turns its values into positions.
#pragma once

#include "fit/densities/columns.hpp"
#include "model/densities/ranks.hpp"

namespace lindep {

using Position = std::uint16_t;

constexpr Position kMissing = kPositions + 256;

/// Writes a map for each of a range of columns, and after one another their samples' positions. A
/// column without values gets a constant map.
void rank_columns(const Columns& columns, Index begin, Index end, RankMap* maps,
                  Position* positions, Arena& arena);

}  // namespace lindep
