#include "fusion/rearrange.hpp"

namespace lindep {

Fusion with_sources(Fusion fusion, Positions from) {
  const Index n_before = fusion.n_sources();
  const Index n_after = ssize(from);
  if (n_after == n_before) return fusion;
  const auto densities = std::make_shared<Densities>(*fusion.densities());
  const Indices places = densities->places;
  densities->places.assign(n_after, -1);
  Vector weights(fusion.n_classes * n_after, 1.0);
  Vector importances(fusion.importances.empty() ? 0 : n_after);
  for (Index k = 0; k < n_after; ++k) {
    if (from[k] < 0) continue;
    if (!importances.empty()) importances[k] = fusion.importances[from[k]];
    densities->places[k] = places[from[k]];
    for (Index l = 0; l < fusion.n_classes; ++l) {
      weights[l * n_after + k] = fusion.weights[l * n_before + from[k]];
    }
  }
  fusion.sources = {std::make_shared<FeatureSources>(densities, fusion.link)};
  fusion.weights = std::move(weights);
  fusion.importances = std::move(importances);
  return fusion;
}

Vector over_all_sources(const Vector& values, Positions in_lp, Index n_lines, Index n_sources,
                        double idle) {
  Vector all(n_lines * n_sources, idle);
  for (Index l = 0; l < n_lines; ++l) {
    for (Index k = 0; k < ssize(in_lp); ++k)
      all[l * n_sources + in_lp[k]] = values[l * ssize(in_lp) + k];
  }
  return all;
}

}  // namespace lindep
