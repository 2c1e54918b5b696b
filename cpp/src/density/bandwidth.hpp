// The rules that choose a feature's bandwidth in each class. Each follows the feature's scale and
// ignores its sign and offset.
#pragma once

#include "density/mixture.hpp"

namespace lindep {

/// The weighted median: halfway between two values where the mass splits evenly.
double median(Atoms atoms);

/// Sets `mixture.bandwidths` by `rule`, from its atoms, the atoms of `all` classes together (two or
/// more), and each class's effective number of samples. Returns how many classes fell back from the
/// diffusion rule to the normal one.
Index choose_bandwidths(Bandwidth rule, Atoms all, Values sizes, Mixture& mixture);

}  // namespace lindep
