#include "fit/densities/diffusion.hpp"

#include <numeric>

#include "model/densities/kernel.hpp"
#include "numeric/dct.hpp"
#include "numeric/root.hpp"

namespace lindep {
namespace {

using std::numbers::pi;

constexpr int kBins = 1024;
constexpr int kFirstOrder = 7;
constexpr double kMargin = 0.1;  // The histogram overhangs the data by this share of their range.

Vector histogram(Atoms atoms, double low, double span) {
  const double mass = std::accumulate(atoms.masses.begin(), atoms.masses.end(), 0.0);
  const double width = span / kBins;
  Vector shares(kBins);
  for (Index i = 0; i < atoms.size(); ++i) {
    // The nearest edge, then the side of it: a quotient alone misplaces values that lie on one.
    const double edge = std::round((atoms.values[i] - low) / width);
    const double bin = atoms.values[i] < low + edge * width ? edge - 1 : edge;
    shares[static_cast<Index>(std::clamp(bin, 0.0, kBins - 1.0))] += atoms.masses[i] / mass;
  }
  return shares;
}

// The squared norm of a derivative of the density that has the given cosines, after diffusing for
// t.
template <int kOrder>
double roughness(const double* cosines, double t) {
  // Later terms are below e^-100 of their coefficient, which leaves room for the power.
  const int n = static_cast<int>(std::min<double>(kBins, 4 + std::sqrt(100 / t) / pi));
  return widely_vectorized([=]() LINDEP_INLINE {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int k = 1; k < n; ++k) {
      const double frequency = square(pi * k);
      double term = square(cosines[k]) * exp_negative(-frequency * t);
      for (int power = 0; power < kOrder; ++power) term *= frequency;
      sum += term;
    }
    return 2 * sum;
  });
}

// Carries t down the chain from derivative kOrder to the density itself.
template <int kOrder>
double plug_in(const double* cosines, double n_samples, double t) {
  const double rough = roughness<kOrder>(cosines, t);
  if constexpr (kOrder == 2) {
    return std::pow(2 * n_samples * std::sqrt(pi) * rough, -0.4);
  } else {
    constexpr int kLower = kOrder - 1;
    double moment = kGaussianPeak;
    for (int odd = 3; odd < 2 * kLower; odd += 2) moment *= odd;
    const double constant = (1 + std::pow(0.5, kLower + 0.5)) / 3;
    return plug_in<kLower>(
        cosines, n_samples,
        std::pow(2 * constant * moment / (n_samples * rough), 2.0 / (3 + 2 * kLower)));
  }
}

}  // namespace

std::optional<double> diffusion_bandwidth(Atoms atoms, double n_samples) {
  if (atoms.size() < 2) return std::nullopt;
  static const CosineTransform transform(kBins);
  const double overhang = (atoms.values.back() - atoms.values.front()) / (1 / kMargin);
  const double low = atoms.values.front() - overhang;
  const double span = atoms.values.back() + overhang - low;
  if (!std::isnormal(span / kBins)) return std::nullopt;
  const Vector cosines = transform(histogram(atoms, low, span));
  const auto excess = [&](double t) {
    return t - plug_in<kFirstOrder>(cosines.data(), n_samples, t);
  };
  const std::optional<double> t = find_root(excess, 0, 0.1, 2e-12);
  if (!t || *t <= 0) return std::nullopt;
  return std::sqrt(*t) * span;
}

}  // namespace lindep
