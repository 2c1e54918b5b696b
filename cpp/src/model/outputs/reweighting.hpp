// A blend's weights for a row that lacks some sources.
//
// Take source m's scores as a[m] times the class's centred indicator, plus errors of covariance S.
// The present sources get the weights v whose sum is nearest to that of all, under the weights w:
//
//     minimise (v - w)' (S + a a' / L) (v - w),   with v = 0 for the absent ones
//
// So a runner-up with no weight stands in for the best, and a negative weight goes with what it
// cancelled. No other weight goes below zero. That sum has more error than the whole one, so it is
// scaled down by the ratio of their calibrations, a.v / v' S v. The errors are not truly normal, so
// the more of the weight is absent, the more the sources' own calibrations correct that ratio.
#pragma once

#include "base/arena.hpp"
#include "model/file/bytes.hpp"

namespace lindep {

struct Reweighting {
  /// Overwrites the weights of `sources` among all, for those that are absent. Those had the
  /// share `lacking` of them.
  void apply(const bool* is_absent, double lacking, Index n_classes, double* weights,
             Arena& arena) const;

  /// For a weight of each of `sources`.
  [[nodiscard]] double calibration(const double* v) const;

  void write(format::Writer& out) const;
  static Reweighting read(format::Reader& in, Index n_sources);

  Indices sources{};     ///< Ascending. Any others keep their weights.
  Vector signals{};      ///< a, for those.
  Vector covariance{};   ///< S.
  Vector corrections{};  ///< The logarithm of what a lone source's weight needs besides.
  double ridge = 0;  ///< The diagonal grows by this share, which keeps v near w if rows were few.
};

}  // namespace lindep
