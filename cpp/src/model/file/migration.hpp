// From what older versions of the format hold to today's model. docs/model-format.md describes the
// newest. Each older one differs from the next as follows.
//
// Version 3 has no sections `reweighting`, `fallback` or `held out`, and no sizes in `ranges`. Its
// pool has no flag of absence, shares that a row may lack, distances or centres' classes. It cuts
// at minus the highs in place of lows, and has two metrics, or one for ranks, without a flag.
//
// Version 2 has no `inputs` or `ranges`, and its views and importances are plain lists. Outputs
// have no opening flag, knee or scale, and have the tag `probabilities` if they are read as
// posteriors. Its `pool` has no precision, view numbers, gaps, sentinels, shares, highs, amounts or
// ranks. One count of centres follows the class shares, a categorical column has only its i32
// number of levels, and an f64 spread follows each temperature.
//
// Version 1 has no sections. It holds the fusion up to max_deviation; a u8 that is 0 for
// probabilities, which have no fields, or 1 for densities, which follow; the report; the names; and
// the metadata. Its densities have no layout, axis, centre or kind 4, and infinite ranges.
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
