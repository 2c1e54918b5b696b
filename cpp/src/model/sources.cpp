#include "model/sources.hpp"

namespace lindep {

void add_by_view(Index n_rows, Index n_columns, Index n_classes, const Terms& part, Team& team) {
  const Index n = n_classes;
  Vector n_holders(n_columns);
  for (const Indices& view : part.views) {
    for (const Index k : view) ++n_holders[k];
  }
  team.run(n_rows, static_cast<double>(n_rows * n_columns * n), [&](Index i, int) {
    double* sum = part.sums + i * ssize(part.views) * n;
    for (const Indices& view : part.views) {
      for (const Index k : view) {
        const double share = 1 / n_holders[k];
        for (Index l = 0; l < n; ++l) sum[l] += share * part.terms[(i * n_columns + k) * n + l];
      }
      sum += n;
    }
  });
}

}  // namespace lindep
