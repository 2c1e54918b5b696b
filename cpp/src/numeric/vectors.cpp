#include "numeric/vectors.hpp"

#include "numeric/simd.hpp"

namespace lindep {

double dot(const double* x, const double* y, Index n) {
  return vectorized([=]() LINDEP_INLINE {
    Quad first{};
    Quad second{};
    Index i = 0;
    for (; i + 8 <= n; i += 8) {
      first += quad(x + i) * quad(y + i);
      second += quad(x + i + 4) * quad(y + i + 4);
    }
    first += second;
    double sum = (first[0] + first[1]) + (first[2] + first[3]);
    for (; i < n; ++i) sum += x[i] * y[i];
    return sum;
  });
}

void add_scaled(double a, const double* x, double* y, Index n) {
  vectorized([=]() LINDEP_INLINE {
#pragma omp simd
    for (Index i = 0; i < n; ++i) y[i] += a * x[i];
  });
}

double dot(const float* x, const float* y, Index n) {
  return vectorized([=]() LINDEP_INLINE {
    float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(32)
    for (Index i = 0; i < n; ++i) sum += x[i] * y[i];
    return sum;
  });
}

void add_scaled(double a, const float* x, double* y, Index n) {
  vectorized([=]() LINDEP_INLINE {
#pragma omp simd
    for (Index i = 0; i < n; ++i) y[i] += a * x[i];
  });
}

}  // namespace lindep
