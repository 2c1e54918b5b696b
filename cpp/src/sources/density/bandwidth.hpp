// The rules that choose a feature's bandwidth in each class. Each follows the feature's scale and
// ignores its sign and offset.
#pragma once

#include "sources/density/columns.hpp"
#include "sources/density/mixture.hpp"

namespace lindep {

/// The limits of a bandwidth. A few steps per bandwidth, and a few bandwidths, are still finite.
constexpr double kNarrowest = 1e-300;
constexpr double kWidest = 1e300;

/// The weighted median: halfway between two values where the mass splits evenly.
double median(Atoms atoms);

/// The automatic rule is the pooled one, widened by up to this factor and then equal for all
/// classes. A score sums the errors of every feature's density, so the more features there are per
/// row of a class, the more it pays to smooth: the factor is the square root of that ratio, kept
/// within [1, 4]. Constant features do not count. A feature whose classes differ in spread more
/// than in place is widened less or not at all, since a wide kernel would blur that difference
/// away.
double automatic_widening(const Columns& columns);

/// Sets `mixture.bandwidths` by `rule`, from its atoms, the atoms of `all` classes together (two or
/// more), and each class's effective number of samples. Returns how many classes fell back from the
/// diffusion rule to the normal one.
Index choose_bandwidths(Bandwidth rule, double widening, Atoms all, Values sizes, Mixture& mixture);

}  // namespace lindep
