// The rows for a second screen, which finds the columns that cancel the kept ones' errors.
//
// A row's depth or brightness moves all its columns together. One that tells nothing of the class
// then still tells how far the kept ones are off. A row's error is what its kept columns add to the
// scores of the nearest-mean rule, beyond its class's mean. Of several classes' errors, the leading
// principal component serves.
#pragma once

#include "fit/options.hpp"

namespace lindep {

/// At most `count` samples, half of the lowest errors and half of the highest, as two classes.
Samples split_by_error(const Part& kept, Index count);

}  // namespace lindep
