#include "model/fusion.hpp"

namespace lindep {

Importances Importances::of(Values all) {
  Importances some{ssize(all)};
  for (std::int32_t k = 0; k < ssize(all); ++k) {
    if (all[k] == 0) continue;
    some.columns.push_back(k);
    some.shares.push_back(all[k]);
  }
  return some;
}

Vector Importances::all() const {
  require_memory(16 * static_cast<double>(n_inputs), "An importance for every column",
                 "Most are zero.");
  Vector all(n_inputs);
  scatter(shares, columns, all);
  return all;
}

Importances Importances::among(const Layout& layout) const {
  return {empty() ? 0 : layout.n_inputs, gather(layout.columns, columns), shares};
}

void FittedModel::check() const {
  layout.check(fusion.n_classes);
  Index n_sources = 0;
  for (const auto& sources : fusion.sources) {
    require(sources->reads(ssize(layout.columns)), "the model's sources read different inputs");
    n_sources += sources->size();
  }
  require(n_sources == fusion.n_sources(), "the model has ", n_sources, " of its ",
          fusion.n_sources(), " sources");
  require(ranges.columns.empty() || ranges.columns.back() < ssize(layout.columns),
          "there are ranges for columns that are not read");
  require(
      fusion.fallback.weights.empty() || fusion.fallback.weights.size() == fusion.sources.size(),
      "the fallback is of other sources");
  require(ranges.least_sizes.empty() || ssize(ranges.least_sizes) == layout.n_views(),
          "the ranges are of other views");
  const Index n_names = ssize(layout.names.sources);
  require(n_names == 0 || n_names == n_sources, "there are ", n_names, " names for ", n_sources,
          " sources");
  require(importances.empty() || importances.n_inputs == layout.n_inputs, "there are ",
          importances.n_inputs, " importances for ", layout.n_inputs, " columns");
}

}  // namespace lindep
