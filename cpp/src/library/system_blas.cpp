#include "numeric/blas.hpp"

#include <type_traits>

// NOLINTBEGIN(readability-identifier-naming): Fortran's names.
extern "C" {
std::remove_pointer_t<decltype(lindep::Blas::dgemm)> dgemm_;
std::remove_pointer_t<decltype(lindep::Blas::dsyrk)> dsyrk_;
std::remove_pointer_t<decltype(lindep::Blas::dtrsm)> dtrsm_;
std::remove_pointer_t<decltype(lindep::Blas::dtrsv)> dtrsv_;
std::remove_pointer_t<decltype(lindep::Blas::dpotrf)> dpotrf_;
}
// NOLINTEND(readability-identifier-naming)

namespace lindep {

const Blas& blas() {
  static constexpr Blas kLinked{dgemm_, dsyrk_, dtrsm_, dtrsv_, dpotrf_};
  return kLinked;
}

}  // namespace lindep
