#include "fit/densities/nodes.hpp"

#include <cmath>

#include "fit/densities/bandwidth.hpp"

namespace lindep {
namespace {

constexpr double kGapSteps = 12;  // A wider gap between two values splits the data into clusters.
constexpr double kGrowth = 1.35;  // Of the spacing, from node to node away from a cluster.
constexpr int kMaxSkirt = 48;

// How many nodes lead away from a cluster: enough to pass `reach`, but none beyond `room`.
int skirt_size(double step, double reach, double room) {
  int size = 0;
  for (double spacing = step, distance = 0; distance < reach && size < kMaxSkirt; ++size) {
    distance += spacing *= kGrowth;
    if (distance >= room) break;
  }
  return size;
}

}  // namespace

void spread_nodes(Atoms atoms, double step, double reach, Vector& nodes) {
  nodes.clear();
  const auto add = [&](double node) {  // Far from zero, a step may be lost in rounding.
    if (nodes.empty() || node > nodes.back()) nodes.push_back(node);
  };
  double distances[kMaxSkirt];  // NOLINT(modernize-avoid-c-arrays)
  double spacing = step;
  for (int i = 0; i < kMaxSkirt; ++i)
    distances[i] = (i > 0 ? distances[i - 1] : 0) + (spacing *= kGrowth);

  const Values values = atoms.values;
  const double centre = median(atoms);
  for (Index first = 0, last = 0; first < atoms.size(); first = ++last) {
    while (last + 1 < atoms.size() && values[last + 1] - values[last] <= kGapSteps * step) ++last;
    const double anchor = std::clamp(centre, values[first], values[last]);
    const auto below = static_cast<Index>(std::ceil((anchor - values[first]) / step));
    const auto above = static_cast<Index>(std::ceil((values[last] - anchor) / step));
    const auto node = [&](Index i) { return anchor + static_cast<double>(i) * step; };
    const auto room = [&](Index left) {  // Each side of a gap gets half of it.
      const bool outer = left < 0 || left + 1 == atoms.size();
      return outer ? HUGE_VAL : (values[left + 1] - values[left]) / 2 - step;
    };
    for (int i = skirt_size(step, reach, room(first - 1)); i-- > 0;)
      add(node(-below) - distances[i]);
    for (Index i = -below; i <= above; ++i) add(node(i));
    for (int i = 0, n = skirt_size(step, reach, room(last)); i < n; ++i)
      add(node(above) + distances[i]);
  }
}

}  // namespace lindep
