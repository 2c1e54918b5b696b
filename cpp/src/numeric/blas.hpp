// The BLAS and LAPACK routines that the solver calls, as one table.
//
// The Python package fills it from SciPy; the C++ library links the system's. Each call should run
// on one thread: the solver spreads tiles over its own.
#pragma once

#include "base/support.hpp"

namespace lindep {

struct Blas {
  using Flag = const char*;
  using Size = const int*;
  using In = const double*;
  void (*dgemm)(Flag, Flag, Size, Size, Size, In, In, Size, In, Size, In, double*, Size);
  void (*dsyrk)(Flag, Flag, Size, Size, In, In, Size, In, double*, Size);
  void (*dtrsm)(Flag, Flag, Flag, Flag, Size, Size, In, In, Size, double*, Size);
  void (*dtrsv)(Flag, Flag, Flag, Size, In, Size, double*, Size);
  void (*dpotrf)(Flag, Size, double*, Size, int*);
};

/// Defined once per build: in system_blas.cpp, or by the bindings.
const Blas& blas();

}  // namespace lindep
