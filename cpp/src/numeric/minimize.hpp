#pragma once

#include <functional>

#include "base/support.hpp"

namespace lindep {

/// Lowers `f(point, gradient)` within a box by the BFGS method, in at most `n_calls` of it. For a
/// few dozen unknowns of about the size 1, and a function that is costly.
Vector minimize(const std::function<double(Values, Vector&)>& f, Vector point, Values lows,
                Values highs, int n_calls);

}  // namespace lindep
