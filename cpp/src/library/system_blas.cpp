#include "linalg/blas.hpp"

#include <stdexcept>
#include <type_traits>

#include "library/integer_width.hpp"

// NOLINTBEGIN(readability-identifier-naming): Fortran's names.
extern "C" {
std::remove_pointer_t<decltype(lindep::BlasOf<float>::gemm)> sgemm_;
std::remove_pointer_t<decltype(lindep::BlasOf<float>::syrk)> ssyrk_;
std::remove_pointer_t<decltype(lindep::BlasOf<float>::trsm)> strsm_;
std::remove_pointer_t<decltype(lindep::BlasOf<float>::trsv)> strsv_;
std::remove_pointer_t<decltype(lindep::BlasOf<float>::potrf)> spotrf_;
std::remove_pointer_t<decltype(lindep::BlasOf<double>::gemm)> dgemm_;
std::remove_pointer_t<decltype(lindep::BlasOf<double>::syrk)> dsyrk_;
std::remove_pointer_t<decltype(lindep::BlasOf<double>::trsm)> dtrsm_;
std::remove_pointer_t<decltype(lindep::BlasOf<double>::trsv)> dtrsv_;
std::remove_pointer_t<decltype(lindep::BlasOf<double>::potrf)> dpotrf_;
}
// NOLINTEND(readability-identifier-naming)

namespace lindep {

const Blas& blas_table() {
  static constexpr Blas kLinked{{sgemm_, ssyrk_, strsm_, strsv_, spotrf_},
                                {dgemm_, dsyrk_, dtrsm_, dtrsv_, dpotrf_}};
  static const bool usable = has_32_bit_integers(dpotrf_);
  if (!usable)
    throw std::runtime_error(
        "lindep is linked to a LAPACK with 64-bit integers (ILP64), but needs the usual 32-bit "
        "ones (LP64)");
  return kLinked;
}

}  // namespace lindep
