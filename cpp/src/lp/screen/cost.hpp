// A model of what the solver's steps cost, in nanoseconds, by which it chooses between them.
#pragma once

#include "lp/problem/merged_sources.hpp"
#include "lp/problem/saddle.hpp"

namespace lindep {

/// Of the whole interior-point method on `part`.
double refining_cost(const Saddle& part, const MergedSources& sources);

/// Of a pass over the tensor in double precision.
double exact_pass_cost(const MergedSources& sources);

/// Of one PDHG step, apart from reading the blocks.
double step_cost(const Saddle& part);

/// Of choosing a working set.
double choice_cost(const Saddle& whole);

}  // namespace lindep
