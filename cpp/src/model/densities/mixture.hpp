// One feature's kernel densities, one per class, and the posteriors that follow from them:
//
//     f_l(x) = sum over class l's atoms of mass * kernel((x - value) / h_l) / (h_l * total mass)
//     posterior_l(x) = (f_l(x) + e) / sum over classes of (f(x) + e)
//
// Densities are measured in units of 1 / (the smallest bandwidth), so that no scale overflows. A
// class in which the feature was never observed takes the mean density of the others, and so the
// prior.
#pragma once

#include "base/support.hpp"
#include "lindep/options.hpp"

namespace lindep {

/// Distinct values in ascending order, each with the total weight of its samples.
struct Atoms {
  Values values;
  Values masses;

  [[nodiscard]] Index size() const { return ssize(values); }
};

/// A training sample whose own kernel is to be dropped.
struct LeftOut {
  Index label = -1;
  double weight = 0;
};

struct Mixture {
  Indices starts;  ///< Class l's atoms are those from starts[l] to starts[l + 1].
  Vector values;
  Vector masses;
  Vector totals;      ///< The mass of each class.
  Vector bandwidths;  ///< Of each class.
  double floor = 0;   ///< e, which is positive.
  double reach = 0;   ///< Atoms further off than this many bandwidths are negligible beside e.
  Kernel kernel = Kernel::gaussian;

  [[nodiscard]] Index n_classes() const { return ssize(bandwidths); }
  [[nodiscard]] Atoms atoms(Index label) const;

  /// Writes the posteriors of `x`. A sample that is left out must have that value.
  void posteriors(double x, double* out, LeftOut left_out = {}) const;

  /// Writes f at ascending `nodes`, class by class, `stride` apart. The caller pads the nodes and
  /// the stride by three finite entries, so that whole vectors can be used.
  void densities(Values nodes, double node_reach, double* out, Index stride) const;

  /// Sets `binned` to this mixture with the atoms of each bin merged at their centre of mass. Bins
  /// are the share `width` of a class's bandwidth wide, and one is centred on `anchor`.
  void bin(double anchor, double width, Mixture& binned) const;
};

}  // namespace lindep
