// Finds the sources whose columns are in another order than the classes.
//
// If class k's rows favour column l, then column k less column l is lower in class k's rows than
// in class l's. For a source in the right order it is higher, however biased that source is, and
// however it confuses the two. Half of a class's rows suggest l, and Mann and Whitney's test on the
// other half decides: for each class alone, and pooled for classes with few rows.
#pragma once

#include "base/samples.hpp"
#include "model/layout.hpp"
#include "model/outputs/outputs.hpp"

namespace lindep {

/// Returns them, with a warning. Throws instead if nobody hears warnings, or if most of the sources
/// are plainly in another order. A source that is pinned to zero is not looked at.
Indices check_column_order(const MatrixView& x, const Samples& samples,
                           std::span<const Output> outputs, const Names& names, Team& team);

}  // namespace lindep
