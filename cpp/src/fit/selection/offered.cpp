#include "fit/selection/offered.hpp"

#include "base/matrix_copy.hpp"
#include "fit/selection/selection.hpp"
#include "fit/votes/sparse_views.hpp"

namespace lindep {
namespace {

// Those of some ascending inputs that are in a view.
Indices inputs_in_views(const Layout& layout, Indices inputs) {
  const Layout some{layout.n_inputs, std::move(inputs), {}, layout.named_views};
  std::vector<bool> is_in_view(some.columns.size());
  for (const Indices& view : some.views()) {
    for (const Index k : view) is_in_view[k] = true;
  }
  Indices kept;
  for (Index k = 0; k < ssize(is_in_view); ++k) {
    if (is_in_view[k]) kept.push_back(some.columns[k]);
  }
  return kept;
}

}  // namespace

Part offered_features(Part part, Arena& arena) {
  if (part.data.store != nullptr) return part;
  const MatrixView x = part.data.x;
  const bool has_every_input = part.data.layout.columns.empty();
  validate_structure(x);
  Indices filled =
      may_vote(part.settings) ? filled_columns_if_sparse(x, part.data.samples) : Indices();
  if (has_every_input) filled = inputs_in_views(part.data.layout, std::move(filled));
  if (filled.empty()) {
    if (!has_every_input) return part;
    const Indices columns = part.data.layout.columns_in_views().columns();
    return with_columns(std::move(part),
                        ssize(columns) == x.columns ? x : take_columns(x, columns, arena), columns);
  }

  Indices columns;  // Level 0 is a level like any other.
  std::ranges::set_union(
      filled,
      Indices(part.settings.density.categorical.begin(), part.settings.density.categorical.end()),
      std::back_inserter(columns));
  const bool is_ready = ssize(columns) == x.columns && !is_dense(x) && stored_by_rows(x);
  return with_columns(std::move(part), is_ready ? x : take_nonzeros(x, ColumnIndex(columns), arena),
                      columns);
}

}  // namespace lindep
