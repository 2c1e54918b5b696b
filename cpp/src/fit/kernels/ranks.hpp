// The view of the Laplace kernel: its embedding, and a weight for each of its dimensions.
//
// The weights and the ridge maximise the marginal likelihood of a few hundred rows, under a
// Gaussian process for each class's indicator (automatic relevance determination: Rasmussen and
// Williams, "Gaussian Processes for Machine Learning", 2006, chapter 5). They have seen those rows'
// labels, so the view has few columns for its rows, or its held-out scores would be too good.
#pragma once

#include "fit/members/hold_outs.hpp"
#include "fit/plan/members.hpp"
#include "model/kernels/pool.hpp"

namespace lindep {

Pool::View fit_ranks(const MatrixView& x, const TrainingData& data, const Reading& reading);

struct LearntKernel {
  Vector weights;
  double ridge;
};

LearntKernel learn_kernel(const Points& points, const Embedding& embedding, const Samples& samples,
                          const HoldOuts& sets, Team& team);

}  // namespace lindep
