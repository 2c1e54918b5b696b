#include "fit/options.hpp"

#include "fit/defaults.hpp"

namespace lindep {

std::vector<Split> Part::folds(std::span<const Split> given) const {
  std::vector<Split> all(given.begin(), given.end());
  if (given.empty()) all = related.folds(data.samples, defaults::kFolds);
  std::erase_if(
      all, [&](const Split& fold) { return !data.samples.in_rows(fold.train).has_two_classes(); });
  return all;
}

Indices Part::sparse_columns(Indices view, Index least) const {
  std::erase_if(view, [&](Index k) {
    return profile.fill(k) > defaults::kFullColumn || index_of(k, data.categorical) >= 0;
  });
  double n_filled = 0;
  double n_cells = 0;
  for (const Index k : view) {
    if (profile.columns[k].n_filled == 0) continue;
    --least;
    n_filled += profile.columns[k].n_filled;
    n_cells += profile.n_observed(k);
  }
  return least <= 0 && n_filled <= defaults::kSparseFill * n_cells ? view : Indices();
}

Part Part::with_columns(const MatrixView& x, Positions columns) const {
  Part part{data, settings, related};
  part.data.x = x;
  part.data.store = nullptr;
  part.data.layout.columns = data.has_every_input() ? Indices(columns.begin(), columns.end())
                                                    : gather(data.layout.columns, columns);
  part.data.categorical = indices_among(data.categorical, columns);
  auto* features = std::get_if<FeatureSettings>(&part.settings.method);
  if (features == nullptr || features->density.bandwidth != Bandwidth::given) return part;
  const Vector given = std::exchange(features->density.given_bandwidths, {});
  require(ssize(given) == data.samples.n_classes * data.x.columns,
          "bandwidth must have one value per class and feature");
  for (Index l = 0; l < data.samples.n_classes; ++l) {
    for (const Index k : columns)
      features->density.given_bandwidths.push_back(given[l * data.x.columns + k]);
  }
  return part;
}

}  // namespace lindep
