// The BLAS and LAPACK routines that the solver calls, as one table.
//
// The Python package fills it from SciPy; the C++ library links the system's. Each call should run
// on one thread: the solver spreads tiles over its own.
#pragma once

#include "base/support.hpp"

namespace lindep {

template <class Real>
struct BlasOf {
  using Flag = const char*;
  using Size = const int*;
  using In = const Real*;
  void (*gemm)(Flag, Flag, Size, Size, Size, In, In, Size, In, Size, In, Real*, Size);
  void (*syrk)(Flag, Flag, Size, Size, In, In, Size, In, Real*, Size);
  void (*trsm)(Flag, Flag, Flag, Flag, Size, Size, In, In, Size, Real*, Size);
  void (*trsv)(Flag, Flag, Flag, Size, In, Size, Real*, Size);
  void (*potrf)(Flag, Size, Real*, Size, int*);
};

struct Blas : BlasOf<float>, BlasOf<double> {};

/// Defined once per build: in system_blas.cpp, or by the bindings.
const Blas& blas_table();

template <class Real = double>
const BlasOf<Real>& blas() {
  return blas_table();
}

}  // namespace lindep
