#include "model/densities/rank_tables.hpp"

#include "model/densities/feature.hpp"

namespace lindep {

RankTables::RankTables(Index n_features, Index n_classes, bool centred)
    : n_classes(n_classes),
      prior(1 / static_cast<double>(n_classes)),
      maps(n_features),
      bandwidths(n_features),
      posteriors(n_features * table_size() + n_classes + kTablePadding),
      centres(centred ? n_features * n_classes : 0) {
  std::fill_n(table(n_features), n_classes + kTablePadding, 0.0F);
}

void RankTables::keep(Positions indices) {
  for (Index to = 0; to < ssize(indices); ++to) {
    const Index from = indices[to];
    if (from == to) continue;
    maps[to] = maps[from];
    bandwidths[to] = bandwidths[from];
    std::copy_n(table(from), table_size(), table(to));
    if (!centres.empty())
      std::copy_n(&centres[from * n_classes], n_classes, &centres[to * n_classes]);
  }
  maps.resize(indices.size());
  bandwidths.resize(indices.size());
  if (!centres.empty()) centres.resize(indices.size() * n_classes);
  std::fill_n(table(ssize(indices)), n_classes + kTablePadding, 0.0F);
}

void RankTables::read(Index index, Values x, std::optional<Link> link, double* out) const {
  const Index width = line_width(n_classes);
  vectorized([=, this]() LINDEP_INLINE {
    for (Index i = 0; i < ssize(x); ++i) {
      double* line = out + i * width;
      if (std::isnan(x[i])) {
        std::fill_n(line, width, link ? 0 : prior);
        continue;
      }
      const Index position =
          std::clamp(static_cast<int>(maps[index].position(x[i])), 0, kPositions);
      const double t = fraction_at(position);
      blend(table(index) + node_at(position) * n_classes, n_classes, width, 1 - t, t, 0, line);
      for (Index l = 0; link && l < n_classes; ++l) line[l] -= origin(index, l);
    }
  });
}

}  // namespace lindep
