// The rules that choose a feature's bandwidth in each class. Each follows the feature's scale and
// ignores its sign and offset.
#pragma once

#include <algorithm>
#include <cmath>

#include "fit/defaults.hpp"
#include "model/densities/mixture.hpp"

namespace lindep {

/// The limits of a bandwidth. A few steps per bandwidth, and a few bandwidths, are still finite.
constexpr double kNarrowest = 1e-300;
constexpr double kWidest = 1e300;

/// The best bandwidth for a normal sample of this size, in standard deviations.
inline double normal_factor(double size) { return std::pow(4 / (3 * size), 0.2); }

/// The automatic rule for ranks, which gives all classes one bandwidth.
struct RankRule {
  double factor = 0;  ///< On the standard deviation within the classes.
  double least = 0;

  /// From the classes' effective sizes times their variances, summed, and those sizes less 1 each.
  [[nodiscard]] double bandwidth(double scatter, double degrees_of_freedom) const {
    const double variance = (scatter + defaults::kRankPriorSamples / 12) /
                            (degrees_of_freedom + defaults::kRankPriorSamples);
    return std::max(factor * std::sqrt(variance), least);
  }
  [[nodiscard]] double bandwidth(const Mixture& mixture, Values sizes) const;
};

/// The weighted median: halfway between two values where the mass splits evenly.
double median(Atoms atoms);

/// Sets `mixture.bandwidths` by `rule`, from its atoms, the atoms of `all` classes together (two or
/// more), and each class's effective and plain number of samples. Returns how many classes fell
/// back from the diffusion rule to the normal one.
///
/// The automatic rule is the pooled one times `widening`. If that is above 1, or if one value is
/// very common, it is equal for all classes.
Index choose_bandwidths(Bandwidth rule, double widening, Atoms all, Values sizes, Values counts,
                        Mixture& mixture);

}  // namespace lindep
