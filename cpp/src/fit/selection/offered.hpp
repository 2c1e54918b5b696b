// The columns that a fit of features chooses among.
#pragma once

#include "fit/options.hpp"

namespace lindep {

/// Those that are in a view. Sparse data also lose their empty columns, before anything is spent on
/// those, and become CSR. Any copy is in the arena.
Part offered_features(Part part, Arena& arena);

}  // namespace lindep
