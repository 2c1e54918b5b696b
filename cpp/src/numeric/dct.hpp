#pragma once

#include <complex>

#include "base/support.hpp"

namespace lindep {

/// The type-II discrete cosine transform, y[k] = sum of x[i] cos(pi k (2 i + 1) / (2 n)), by one
/// radix-2 FFT of the even entries followed by the odd ones reversed (Makhoul's reordering).
class CosineTransform {
 public:
  explicit CosineTransform(Index n);  ///< `n` is a power of two.
  [[nodiscard]] Vector operator()(Values x) const;

 private:
  std::vector<std::complex<double>> roots_;  // exp(-i pi k / (2 n)) for k < 2 n
  Indices reversed_;
};

}  // namespace lindep
