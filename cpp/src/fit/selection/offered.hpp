// The columns that LFDM chooses among.
#pragma once

#include "fit/options.hpp"

namespace lindep {

/// Those that are in a view. Where they may vote, sparse data also lose their empty columns, before
/// anything is spent on those, and become CSR. Any copy is in the arena.
Part offered_features(Part part, Arena& arena);

}  // namespace lindep
