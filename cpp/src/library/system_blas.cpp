#include "numeric/blas.hpp"

#include <stdexcept>
#include <type_traits>

#include "library/integer_width.hpp"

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
  static const bool usable = has_32_bit_integers(dpotrf_);
  if (!usable)
    throw std::runtime_error(
        "lindep is linked to a LAPACK with 64-bit integers (ILP64), but needs the usual 32-bit "
        "ones (LP64)");
  return kLinked;
}

}  // namespace lindep
