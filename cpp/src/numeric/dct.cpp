#include "numeric/dct.hpp"

#include <numbers>

namespace lindep {

CosineTransform::CosineTransform(Index n) : roots_(2 * n), reversed_(n) {
  for (Index k = 0; k < 2 * n; ++k) {
    roots_[k] =
        std::polar(1.0, -std::numbers::pi * static_cast<double>(k) / static_cast<double>(2 * n));
  }
  for (Index i = 1; i < n; ++i) {
    reversed_[i] = static_cast<std::int32_t>(reversed_[i / 2] / 2 + (i % 2) * (n / 2));
  }
}

Vector CosineTransform::operator()(Values x) const {
  const Index n = ssize(reversed_);
  std::vector<std::complex<double>> z(n);
  for (Index i = 0; i < n; ++i) z[reversed_[i % 2 == 0 ? i / 2 : n - 1 - i / 2]] = x[i];
  for (Index half = 1; half < n; half *= 2) {
    const Index stride = 2 * n / half;
    for (Index block = 0; block < n; block += 2 * half) {
      for (Index i = 0; i < half; ++i) {
        const std::complex<double> turned = z[block + half + i] * roots_[i * stride];
        z[block + half + i] = z[block + i] - turned;
        z[block + i] += turned;
      }
    }
  }
  Vector y(n);
  for (Index k = 0; k < n; ++k) y[k] = (z[k] * roots_[k]).real();
  return y;
}

}  // namespace lindep
