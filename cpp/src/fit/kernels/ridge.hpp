// Kernel ridge regression, with exact held-out scores from the same factorisation.
//
// With F the (n, m) kernel between the samples and the centres, W the samples' weights and Y the
// (n, L) targets, the scores are F B, for coefficients B that solve one symmetric system S B = C:
//
//     every sample is a centre    S = F + ridge / W           C = Y
//     the first m samples are     S = F' W F + ridge F[:m]    C = F' W Y
//
// The second is the subset of regressors, or Nystrom's method: its time and memory are linear in n.
// Leaving a set G of samples out changes B by a term of rank |G|:
//
//     B - inverse(S) E' R,   with   E = I[G], R = inverse(E inverse(S) E') B[G]            or
//                                   E = F[G], R = inverse(1 / W[G] - E inverse(S) E') (Y[G] - E B)
//
// So a held-out score costs one triangular solve. See Rasmussen and Williams, "Gaussian Processes
// for Machine Learning" (2006).
//
// The work is done in the precision `Real`, but the second system is summed and factored in double
// precision, since it squares the kernel's condition.
#pragma once

#include "fit/members/hold_outs.hpp"

namespace lindep {

template <class Real>
struct RidgeProblem {
  Index n_centres;
  Index n_classes;
  Index block;  ///< The most lines of the kernel to ask for at once: a multiple of 16.
  double ridge;
  Values weights;
  Values targets;

  /// Given some samples and a first centre, writes their lines from there on, a stride apart.
  Callback<Positions, Index, Real*, Index, Arena&> kernel;

  /// Writes the kernel's lines for a range of entries, if being held out changes them.
  std::optional<Callback<Index, Index, Real*, Arena&>> held_out_kernel;
};

struct RidgeFit {
  Vector coefficients;  ///< Classes by centres.
  Vector held_out;      ///< Entries by classes.
};

template <class Real>
RidgeFit fit_ridge(const RidgeProblem<Real>& problem, const HoldOuts& sets, Team& team);

}  // namespace lindep
