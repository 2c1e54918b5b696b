// Cholesky's method for the small systems of prediction, which has no LAPACK.
#pragma once

#include <cmath>

#include "numeric/vectors.hpp"

namespace lindep {

/// Replaces the lower triangle of an n by n matrix by its factor. False if it is not definite.
inline bool factor_in_place(double* a, Index n) {
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double rest = a[i * n + j] - dot(a + i * n, a + j * n, j);
      if (j == i && !(rest > 0)) return false;
      a[i * n + j] = j < i ? rest / a[j * n + j] : std::sqrt(rest);
    }
  }
  return true;
}

/// Solves the system of that factor, in place.
inline void solve_in_place(const double* factor, Index n, double* x) {
  for (Index i = 0; i < n; ++i) x[i] = (x[i] - dot(factor + i * n, x, i)) / factor[i * n + i];
  for (Index i = n - 1; i >= 0; --i) add_scaled(-(x[i] /= factor[i * n + i]), factor + i * n, x, i);
}

}  // namespace lindep
