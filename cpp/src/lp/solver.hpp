// Screen, refine, finish and certify, along a path of settings.
//
// The settings share the sources and the sketch, and each screen starts where the last one ended.
// They go through the stages several abreast, so that one pass over the tensor certifies them all.
#pragma once

#include "lp/backend.hpp"
#include "lp/incumbent.hpp"

namespace lindep {

struct Route {
  Backend backend;     ///< Without one, the interior-point method has the last word.
  bool whole = false;  ///< The back end gets the whole LP.
  bool vertex = true;  ///< It finishes each refined point. If not, it only stands by.
};

/// About how much memory a solve takes for a tensor of this shape and number of lines.
double solving_bytes(const Scores::Shape& shape, double n_lines, Index n_settings);

/// One solution for each setting. Out of time, it has the best weights so far.
std::vector<Solution> solve_path(const Scores& scores, Positions labels, Values costs,
                                 std::span<const Setting> path, double tolerance,
                                 const Route& route, Team& team);

}  // namespace lindep
