// The log loss of weighted sources, and its derivatives.
//
// With z[m] the (n, L) scores of source m, row i gets the probabilities
//
//     p[i, :] = softmax(f[i, :]),   f[i, l] = sum over m of w[m] z[m][i, l] + log_priors[l] + b[l]
//
// and the loss of the weights w and the offsets b is
//
//     sum over i of c[i] (log sum exp f[i, :] - t[i, :] . f[i, :]).
//
// The costs c sum to the effective number of rows. As in Platt's method, the targets t give a row
// or two's worth to the other classes. That label smoothing keeps w finite on separable rows.
#pragma once

#include "linalg/dense.hpp"

namespace lindep {

/// One source's scores, less those of the first class: a column of n rows for each later class.
/// Loops then run along the rows, and two classes need one column.
using Leads = Values;

/// log(L * share) by weighted class shares: zeros for equal classes. A class without rows counts
/// as the rarest of the others, and one whose rows have no weight as vanishingly rare.
Vector log_priors(Positions labels, Values weights, Index n_classes);

/// Labelled, weighted rows. Where the costs' class shares are not `log_priors`, b makes up for it.
struct Outcomes {
  [[nodiscard]] Index n_rows() const { return ssize(labels); }
  [[nodiscard]] Index n_classes() const { return ssize(log_priors); }

  Positions labels;
  Values costs;
  Values log_priors;
  Positions shuffled{};  ///< The rows in the order in which to sample them, if it is not their own.
  double copies = 1;     ///< The rows for each distinct one. Chance gains as many times more.
};

/// The loss with no scores and no offsets.
double loss_of_priors(const Outcomes& outcomes);

/// Kish's effective number of rows: their count, if the weights are equal.
double effective_size(Values weights);

class LogLoss {
 public:
  struct Slope {
    double loss = 0;
    Vector by_weight, by_offset;
  };

  /// The Hessian, for K sources. Of its square blocks, it holds the upper triangles.
  struct Curvature {
    Cholesky weights;  ///< K by K.
    Vector mixed;      ///< K by L. This and the rest are empty if there are no offsets.
    Vector diagonal;   ///< Of the L by L block.
    Vector outer;      ///< Minus that block, off its diagonal. Empty if the classes are many.
  };

  /// It refers to the scores and to the outcomes' arrays.
  LogLoss(std::span<const Leads> scores, const Outcomes& outcomes, bool has_offsets);

  /// One pass over the scores.
  Slope slope(Values weights, Values offsets, Team& team);

  /// At the point of the last `slope`. Of many rows it takes a sample, mostly the doubtful ones.
  Curvature& curvature(Team& team);

  static double bytes(Index n_rows, Index n_sources, Index n_classes);

 private:
  void add_slope(Values weights, Values offsets, Index first, Index count, Slope& sum,
                 double* scratch);
  void add_curvature(Positions rows, const double* costs, double* scratch);

  std::span<const Leads> scores_;
  Outcomes outcomes_;
  Vector costs_;
  double label_mass_;  // The targets are this at the label, plus `smoothing_`.
  Vector smoothing_;
  Buffer<double> probabilities_;  // A column for each class.
  Vector impurities_;             // Each row's cost, times 1 - the sum of its squared p.
  Curvature curvature_;
};

}  // namespace lindep
