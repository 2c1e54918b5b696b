#include "model/densities/mixture.hpp"

#include <numeric>

#include "model/densities/kernel.hpp"

namespace lindep {
namespace {

// Gives the classes without atoms the mean of the others' densities, which are `stride` apart.
void fill_unobserved(const Vector& totals, double* densities, Index stride) {
  double sum = 0;
  double n_observed = 0;
  for (Index l = 0; l < ssize(totals); ++l) {
    sum += densities[l * stride];
    n_observed += totals[l] > 0 ? 1 : 0;
  }
  for (Index l = 0; l < ssize(totals); ++l) {
    if (totals[l] == 0) densities[l * stride] = sum / n_observed;
  }
}

// The sum of mass * kernel over the atoms near x; one at x itself loses the mass `dropped`.
template <class Shape>
LINDEP_INLINE inline double kernel_sum(Shape shape, Atoms atoms, double x, double bandwidth,
                                       double reach, double dropped) {
  const double* values = atoms.values.data();
  const double* masses = atoms.masses.data();
  Index begin = 0;
  Index end = atoms.size();
  if (end > 32) {
    begin = std::lower_bound(values, values + end, x - reach * bandwidth) - values;
    end = std::upper_bound(values, values + end, x + reach * bandwidth) - values;
  }
  const double inverse = 1 / bandwidth;
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index i = begin; i < end; ++i) {
    sum += (masses[i] - (values[i] == x ? dropped : 0)) * shape((x - values[i]) * inverse);
  }
  return sum;
}

}  // namespace

Atoms Mixture::atoms(Index label) const {
  const Index count = starts[label + 1] - starts[label];
  return {Values(values).subspan(starts[label], count),
          Values(masses).subspan(starts[label], count)};
}

void Mixture::posteriors(double x, double* out, LeftOut left_out) const {
  const double unit = std::ranges::min(bandwidths);
  with_kernel(kernel, [&](auto shape) LINDEP_INLINE {
    const auto density = [&](Index l, double dropped) LINDEP_INLINE {
      if (totals[l] == 0) return 0.0;
      return kernel_sum(shape, atoms(l), x, bandwidths[l], reach, dropped) *
             (unit / bandwidths[l]) / (totals[l] - dropped);
    };
    for (Index l = 0; l < n_classes(); ++l) out[l] = density(l, 0);
    fill_unobserved(totals, out, 1);
    if (left_out.weight > 0) out[left_out.label] = density(left_out.label, left_out.weight);
  });
  const double total =
      std::accumulate(out, out + n_classes(), floor * static_cast<double>(n_classes()));
  for (Index l = 0; l < n_classes(); ++l) out[l] = (out[l] + floor) / total;
}

void Mixture::bin(double anchor, double width, Mixture& binned) const {
  binned = *this;
  Index last = -1;
  for (Index l = 0; l < n_classes(); ++l) {
    const double scale = 1 / (width * bandwidths[l]);
    double open = std::numeric_limits<double>::quiet_NaN();
    double first = 0;
    double moment = 0;  // About the bin's first value, so that a lone atom stays exactly in place.
    double mass = 0;
    for (Index a = starts[l]; a < starts[l + 1]; ++a) {
      // Rounds to an integer; far values are left as they are, each in a bin of its own.
      const double number = (values[a] - anchor) * scale + 0x1.8p52;
      const bool joins = number == open && std::isfinite(number);
      last += Index{!joins};
      open = number;
      first = joins ? first : values[a];
      mass = (joins ? mass : 0) + masses[a];
      moment = (joins ? moment : 0) + masses[a] * (values[a] - first);
      binned.masses[last] = mass;
      binned.values[last] = first + moment / mass;
    }
    binned.starts[l + 1] = static_cast<std::int32_t>(last + 1);
  }
  binned.values.resize(last + 1);
  binned.masses.resize(last + 1);
}

void Mixture::densities(Values nodes, double node_reach, double* out, Index stride) const {
  const Index n = ssize(nodes);
  const double unit = std::ranges::min(bandwidths);
  std::fill_n(out, n_classes() * stride, 0.0);
  with_kernel(kernel, [&](auto shape) LINDEP_INLINE {
    const double* at = nodes.data();
    for (Index l = 0; l < n_classes(); ++l) {
      double* density = out + l * stride;
      const double inverse = 1 / bandwidths[l];
      const double radius = node_reach * bandwidths[l];
      const double per_mass = unit * inverse / totals[l];
      Index begin = 0;
      Index end = 0;
      for (Index a = starts[l]; a < starts[l + 1]; ++a) {
        const double value = values[a];
        const double height = masses[a] * per_mass;
        while (begin < n && at[begin] < value - radius) ++begin;
        while (end < n && at[end] <= value + radius) ++end;
        const Index count = round_up(end - begin, 4);
#pragma omp simd
        for (Index i = begin; i < begin + count; ++i) {
          density[i] += height * shape((at[i] - value) * inverse);
        }
      }
    }
  });
  if (std::ranges::min(totals) == 0) {
    for (Index i = 0; i < n; ++i) fill_unobserved(totals, out + i, stride);
  }
}

}  // namespace lindep
