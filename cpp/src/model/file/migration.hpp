// From what the format's versions 1 and 2 hold to today's model.
#pragma once

#include "model/file/envelope.hpp"
#include "model/kernels/pool.hpp"

namespace lindep::format {

/// Their sources number every input, whether or not it is in a view; one list names either the
/// inputs or the sources; and a pool stands in front of the outputs that read it.
FittedModel from_version_2(FittedModel model, const std::shared_ptr<const Pool>& pool);

/// Pickles could hold densities or a pool with no fusion.
FittedModel read_sources_alone(Reader& in, Size size, Content content);

/// The same pool for an input of `n_columns`, in which column k is now `columns[k]`, and view v is
/// now `views[v]`.
std::shared_ptr<const Pool> moved(const Pool& pool, Positions columns, Index n_columns,
                                  Positions views);

}  // namespace lindep::format
