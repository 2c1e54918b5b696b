// Sums over vectors. They need no BLAS.
#pragma once

#include "base/support.hpp"

namespace lindep {

double dot(const double* x, const double* y, Index n);
inline double dot(Values x, Values y) { return dot(x.data(), y.data(), ssize(x)); }

double dot(const float* x, const float* y, Index n);

/// y += a x.
void add_scaled(double a, const double* x, double* y, Index n);
void add_scaled(double a, const float* x, double* y, Index n);

}  // namespace lindep
