// One weight for each source and one offset for each class, by least log loss.
//
// With z[m] the (n, L) scores of source m, row i gets the probabilities
//
//     p[i, :] = softmax(f[i, :]),   f[i, l] = sum over m of w[m] z[m][i, l] + log_priors[l] + b[l]
//
// and the fit minimises, over w >= 0 and b,
//
//     sum over i of c[i] (log sum exp f[i, :] - t[i, :] . f[i, :])  +  a quadratic penalty.
//
// The costs c sum to the effective number of rows. As in Platt's method, the targets t give a row
// or two's worth of doubt to the other classes, which keeps w finite where the rows are separable.
//
// The loss is convex in its M + L unknowns, so Newton's method needs few passes. Each step
// eliminates b, and solves a small bound-constrained quadratic programme for w (Lee, Sun and
// Saunders, "Proximal Newton-type methods for minimizing composite functions", 2014).
#pragma once

#include "base/team.hpp"

namespace lindep {

/// One source's scores for each row and class.
struct ClassScores {
  static ClassScores by_row(Values lines, Index n_classes) { return {lines.data(), n_classes, 1}; }
  static ClassScores by_class(Values columns, Index n_rows) { return {columns.data(), 1, n_rows}; }

  double operator()(Index row, Index label) const {
    return values[row * row_stride + label * class_stride];
  }

  const double* values;
  Index row_stride, class_stride;
};

/// log(L * share) by weighted class shares: zeros for equal classes. A class without rows counts
/// as the rarest of the others, and one whose rows have no weight as vanishingly rare.
Vector log_priors(Positions labels, Values weights, Index n_classes);

/// Labelled, weighted rows. Where the costs' class shares are not `log_priors`, b makes up for it.
struct Outcomes {
  Positions labels;
  Values costs;
  Values log_priors;
};

/// The penalty is half the sum of `precision * (value - mean)^2` over all the unknowns.
struct WeightPrior {
  double mean = 1;       ///< Also where the search starts.
  double precision = 0;  ///< Infinite for a weight that is fixed at its mean.
};

struct LogLossFit {
  Vector weights;
  Vector offsets;
  double loss = 0;     ///< Summed over the rows, with the penalty.
  double penalty = 0;  ///< The part of that which is on the weights.
};

/// The offsets' prior has the mean 0 and a positive precision, which is infinite for no offsets.
LogLossFit fit_log_loss(std::span<const ClassScores> scores, const Outcomes& outcomes,
                        std::span<const WeightPrior> priors, double offset_precision, Team& team);

/// The T for which softmax(scores / T + log priors) has the least loss.
double fit_temperature(ClassScores scores, const Outcomes& outcomes);

double log_loss_bytes(Index n_sources, Index n_classes);

/// The loss with no scores and no offsets.
double loss_of_priors(const Outcomes& outcomes);

/// Kish's effective number of rows: their count, if the weights are equal.
double effective_size(Values weights);

}  // namespace lindep
