// The solver: screen, refine, finish and certify, for each of a path of settings.
//
//     problem/     the LP as a saddle-point problem, working sets, and the certificate
//     quantized/   the scores in low precision
//     screen/      PDHG on those, to find a small working set
//     sift/        the same on a sample and on candidates, if there are very many sources
//     refine/      an interior-point method on the working set
//     finish/      crossover to a vertex, by HiGHS
//
// The settings share the merged and the quantised scores, and each screen starts where the last one
// ended. They go through the stages in batches, so that one pass over the tensor certifies them
// all.
#pragma once

#include "lp/finish/backend.hpp"
#include "lp/problem/certificate.hpp"

namespace lindep {

constexpr double kUsualTolerance = 1e-8;

/// What the simplex method is used for.
struct Route {
  Backend backend;           ///< Without one, the interior-point method's point is final.
  bool whole = false;        ///< The back end gets the whole LP.
  bool vertex = true;        ///< It finishes each refined point. If not, only one that has stalled.
  bool at_any_cost = false;  ///< It does so even where that takes longer than all the rest.
};

/// About how much memory a solve takes for a tensor of this shape and number of lines.
double solving_bytes(const Scores::Shape& shape, double n_lines, Index n_settings);

/// One solution for each setting. Out of time, it has the best weights so far.
std::vector<Solution> solve_path(const Scores& scores, Positions labels, Values costs,
                                 std::span<const Setting> path, double tolerance,
                                 const Route& route, Team& team);

}  // namespace lindep
