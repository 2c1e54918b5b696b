// Where to tabulate a feature's posteriors.
#pragma once

#include "model/densities/mixture.hpp"

namespace lindep {

/// Nodes for interpolation: `step` apart wherever there are data, and ever further apart from there
/// out to `reach`. Empty stretches cost nothing, so an outlier does not coarsen the bulk. The
/// median is a node, and the nodes mirror when the data do.
void spread_nodes(Atoms atoms, double step, double reach, Vector& nodes);

}  // namespace lindep
