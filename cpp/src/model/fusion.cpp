#include "model/fusion.hpp"

namespace lindep {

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
  const Index n_names = ssize(layout.names.sources);
  require(n_names == 0 || n_names == n_sources, "there are ", n_names, " names for ", n_sources,
          " sources");
  require(importances.empty() || ssize(importances) == layout.n_inputs, "there are ",
          importances.size(), " importances for ", layout.n_inputs, " columns");
}

}  // namespace lindep
