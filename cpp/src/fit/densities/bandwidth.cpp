#include "fit/densities/bandwidth.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "fit/densities/diffusion.hpp"

namespace lindep {
namespace {

constexpr double kMadPerSigma = 0.6745;
constexpr double kTie = 1e-12;  // Sums of weights this close are equal.

double total(Values masses) { return std::accumulate(masses.begin(), masses.end(), 0.0); }

// The distance from `centre` within which lies more than `mass`.
double distance_holding(Atoms atoms, double centre, double mass) {
  constexpr double kNone = std::numeric_limits<double>::infinity();
  Index right = std::ranges::lower_bound(atoms.values, centre) - atoms.values.begin();
  Index left = right - 1;
  double distance = 0;
  while (mass >= 0 && (left >= 0 || right < atoms.size())) {
    const double below = left >= 0 ? centre - atoms.values[left] : kNone;
    const double above = right < atoms.size() ? atoms.values[right] - centre : kNone;
    const bool go_left = below < above;
    distance = std::min(below, above);
    mass -= atoms.masses[go_left ? left : right];
    left -= static_cast<Index>(go_left);
    right += static_cast<Index>(!go_left);
  }
  return distance;
}

// The weighted sum of squares about the mean, of (value - centre) / fence clipped to [-1, 1].
double clipped_scatter(Atoms atoms, double centre, double fence) {
  if (atoms.size() < 2) return 0;
  const double scale = 1 / std::max(fence, kNarrowest);
  double mass = 0;
  double sum = 0;
  double squares = 0;
  for (Index i = 0; i < atoms.size(); ++i) {
    const double z = std::clamp((atoms.values[i] - centre) * scale, -1.0, 1.0);
    mass += atoms.masses[i];
    sum += atoms.masses[i] * z;
    squares += atoms.masses[i] * z * z;
  }
  return std::max(squares - sum * sum / mass, 0.0);
}

double pooled_sigma(Atoms all, double n_samples, const Mixture& mixture) {
  const double mass = total(all.masses);
  const double centre = median(all);
  // Values equal to the median do not count, so the quantile survives 95% zeros.
  const Index at = std::ranges::lower_bound(all.values, centre) - all.values.begin();
  const double central = all.values[at] == centre ? all.masses[at] : 0;
  // One sample short of the rest, so that the wildest value never sets the fence.
  const double rest = std::max(mass - central - mass / n_samples, 0.0);
  const double fence =
      defaults::kFence *
      distance_holding(all, centre, central + defaults::kBulk * rest + kTie * mass);
  double within = 0;
  for (Index l = 0; l < mixture.n_classes(); ++l) {
    within += clipped_scatter(mixture.atoms(l), centre, fence);
  }
  const double overall = square(defaults::kOverallShare) * clipped_scatter(all, centre, fence);
  return defaults::kPooledFactor * fence * std::sqrt(std::max(within, overall) / mass);
}

// Bowman and Azzalini's estimate from the median absolute deviation. Where ties make that zero, the
// class's range; where the class is constant, the standard deviation of all classes.
double normal_sigma(Atoms atoms, Atoms all) {
  if (atoms.size() < 2) {
    const double range = all.values.back() - all.values.front();
    return range * std::sqrt(clipped_scatter(all, median(all), range) / total(all.masses));
  }
  const double centre = median(atoms);
  const double half = total(atoms.masses) / 2;
  const double mad = std::midpoint(distance_holding(atoms, centre, half * (1 - kTie)),
                                   distance_holding(atoms, centre, half * (1 + kTie)));
  return mad > 0 ? mad / kMadPerSigma : atoms.values.back() - atoms.values.front();
}

// Without the values that are so far out that the rest would share a few bins.
Atoms without_wild(Atoms atoms) {
  const double centre = median(atoms);
  const double fence =
      defaults::kWild * distance_holding(atoms, centre, 0.75 * total(atoms.masses));
  if (fence == 0) return atoms;
  const Index first = std::ranges::lower_bound(atoms.values, centre - fence) - atoms.values.begin();
  const Index last = std::ranges::upper_bound(atoms.values, centre + fence) - atoms.values.begin();
  return {atoms.values.subspan(first, last - first), atoms.masses.subspan(first, last - first)};
}

// Sets `bandwidth`, which starts as the normal rule's, and returns false if the rule did not give
// it.
//
// The rule takes ties for spikes in the density, and shrinks the bandwidth to resolve them. With a
// few ties, it may not go below the values' usual spacing. With many, it may not go below the
// normal rule, nor that rule on the standard deviation, since ties shrink the median deviation too.
bool apply_diffusion(Atoms atoms, double size, double count, double& bandwidth) {
  if (atoms.size() < 2) return false;
  const Atoms bulk = without_wild(atoms);
  const double mass = total(bulk.masses);
  const double repeats = count - static_cast<double>(atoms.size());
  double least = 0;
  if (repeats > defaults::kManyRepeats * count) {
    const double range = bulk.values.back() - bulk.values.front();
    const double sigma = range * std::sqrt(clipped_scatter(bulk, median(bulk), range) / mass);
    least = bandwidth = std::max(bandwidth, sigma * normal_factor(size));
  } else if (repeats > 0 && bulk.size() > 1) {
    Vector gaps(bulk.values.size());
    std::adjacent_difference(bulk.values.begin(), bulk.values.end(), gaps.begin());
    const auto middle = gaps.begin() + 1 + (ssize(gaps) - 1) / 2;
    std::nth_element(gaps.begin() + 1, middle, gaps.end());
    least = *middle;
  }
  const auto found = diffusion_bandwidth(bulk, size * mass / total(atoms.masses));
  if (!found || *found < least) return false;
  bandwidth = *found;
  return true;
}

}  // namespace

double median(Atoms atoms) {
  const double half = total(atoms.masses) / 2;
  Index i = 0;
  double below = atoms.masses[0];
  while (below < half * (1 - kTie)) below += atoms.masses[++i];
  return below > half * (1 + kTie) ? atoms.values[i]
                                   : std::midpoint(atoms.values[i], atoms.values[i + 1]);
}

double RankRule::bandwidth(const Mixture& mixture, Values sizes) const {
  double scatter = 0;
  for (Index l = 0; l < mixture.n_classes(); ++l) {
    if (mixture.totals[l] > 0)
      scatter += sizes[l] * clipped_scatter(mixture.atoms(l), 0.5, 1) / mixture.totals[l];
  }
  return bandwidth(scatter, total(sizes) - static_cast<double>(sizes.size()));
}

Index choose_bandwidths(Bandwidth rule, double widening, Atoms all, Values sizes, Values counts,
                        Mixture& mixture) {
  const bool pools = rule == Bandwidth::pooled || rule == Bandwidth::automatic;
  const double pooled = pools ? widening * pooled_sigma(all, total(sizes), mixture) : 0;
  const bool is_tied = std::ranges::max(all.masses) > defaults::kCommonValue * total(all.masses);
  if (widening > 1 || (rule == Bandwidth::automatic && is_tied)) {
    // One width for all: a narrower kernel stands taller, and would favour the large classes at a
    // common value, or in very many features at once.
    const double mean_size = total(sizes) / static_cast<double>(mixture.n_classes());
    std::ranges::fill(mixture.bandwidths, std::max(pooled * normal_factor(mean_size), kNarrowest));
    return 0;
  }
  Index n_fallbacks = 0;
  double size = 0;
  double shrink = 0;
  for (Index l = 0; l < mixture.n_classes(); ++l) {
    if (std::max(sizes[l], 1.0) != size) {  // Classes often have one size, and pow is slow.
      size = std::max(sizes[l], 1.0);
      shrink = normal_factor(size);
    }
    double bandwidth = (pools ? pooled : normal_sigma(mixture.atoms(l), all)) * shrink;
    if (rule == Bandwidth::diffusion &&
        !apply_diffusion(mixture.atoms(l), size, counts[l], bandwidth))
      ++n_fallbacks;
    mixture.bandwidths[l] = std::max(bandwidth, kNarrowest);
  }
  return n_fallbacks;
}

}  // namespace lindep
