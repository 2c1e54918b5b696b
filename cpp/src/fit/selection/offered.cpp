#include "fit/selection/offered.hpp"

#include <bit>

#include "base/matrix_copy.hpp"
#include "fit/defaults.hpp"
#include "fit/plan/features.hpp"

namespace lindep {
namespace {

// The ascending columns in which some sample has a number other than zero, or a gap if those count.
// There are none if many of all the cells are filled. It takes no time or memory for the others.
Indices filled_columns_if_sparse(const TrainingData& data, bool gaps_count) {
  const MatrixView& x = data.x;
  const Samples& samples = data.samples;
  const double limit = defaults::kSparseFill * static_cast<double>(samples.size() * x.columns);
  if (count_nonzeros(x, samples.rows, limit) > limit) return {};
  std::vector<char> is_sample(x.rows);
  for (const Index row : samples.rows) is_sample[row] = 1;
  std::fill(is_sample.begin() + data.first_sum(), is_sample.end(), 1);
  const auto for_each_filled = [&](const auto& visit) {
    for_each_nonzero(x, [&](Index row, Index k, double value) {
      if (is_sample[row] != 0 && (gaps_count || !std::isnan(value)))
        visit(static_cast<std::int32_t>(k));
    });
  };
  Indices columns;
  if (x.columns / 64 > n_stored(x)) {  // A bit for each column would take more than the cells do.
    for_each_filled([&](std::int32_t k) { columns.push_back(k); });
    sort_unique(columns);
    return columns;
  }
  std::vector<std::uint64_t> words(ceil_div(x.columns, 64));
  for_each_filled([&](std::size_t k) { words[k / 64] |= std::uint64_t{1} << (k % 64); });
  for (std::int32_t w = 0; w < ssize(words); ++w) {
    for (std::uint64_t bits = words[w]; bits != 0; bits &= bits - 1)
      columns.push_back(64 * w + std::countr_zero(bits));
  }
  return columns;
}

// Those of some ascending inputs that are in a view.
Indices inputs_in_views(const Layout& layout, const Indices& inputs) {
  if (layout.named_views.empty()) return inputs;
  return gather(inputs,
                Layout{layout.n_inputs, inputs, {}, {{"", layout.columns_in_views()}}}.views()[0]);
}

}  // namespace

Part offered_features(Part part, Arena& arena) {
  const MatrixView x = part.data.x;
  const Layout& layout = part.data.layout;
  if (part.data.store != nullptr || x.columns == 0) return part;
  validate_structure(x);
  const bool is_lfdm = part.settings.as<FeatureSettings>() != nullptr;
  // Densities that were asked for have a weight for every column, and spend little on empty ones.
  Indices columns =
      !may_vote(part.settings) ? Indices() : filled_columns_if_sparse(part.data, !is_lfdm);
  if (part.data.has_every_input()) columns = inputs_in_views(layout, columns);
  const bool is_sparse = !columns.empty();
  if (is_sparse) {  // Level 0 is a level like any other.
    const Indices filled = std::exchange(columns, {});
    std::ranges::set_union(filled, part.data.categorical, std::back_inserter(columns));
  } else {
    columns = part.data.has_every_input() ? layout.columns_in_views().columns() : up_to(x.columns);
  }
  if (is_sparse && (is_dense(x) || !stored_by_rows(x)))
    return part.with_columns(take_nonzeros(x, ColumnIndex(columns), arena), columns);
  return part.with_columns(ssize(columns) == x.columns ? x : take_columns(x, columns, arena),
                           columns);
}

}  // namespace lindep
