#include "fit/votes/sparse_views.hpp"

#include <array>
#include <bit>

#include "base/matrix.hpp"
#include "fit/defaults.hpp"
#include "fit/densities/columns.hpp"

namespace lindep {
namespace {

// Calls `visit(column, is_missing)` on the samples' cells that are not zero.
template <class Visit>
void for_each_sample_cell(const MatrixView& x, const Samples& samples, const Visit& visit) {
  std::vector<char> is_sample(x.rows);
  for (const Index row : samples.rows) is_sample[row] = 1;
  for_each_nonzero(x, [&](Index row, Index column, double value) {
    if (is_sample[row] != 0) visit(column, std::isnan(value));
  });
}

template <class Visit>
void for_each_filled(const MatrixView& x, const Samples& samples, const Visit& visit) {
  for_each_sample_cell(x, samples, [&](Index column, bool is_missing) {
    if (!is_missing) visit(column);
  });
}

void refuse_large_values(const TrainingData& data, const Samples& samples) {
  for_each_nonzero(data.x, [&](Index row, Index k, double value) {
    if (std::abs(value) > kLargestValue && place_of(row, samples.rows) >= 0)
      refuse_large_value(value, row, data.layout.columns[k]);
  });
}

// Each column's share of cells that are not zero, among those that are not missing.
Vector fills(const MatrixView& x, const Samples& samples) {
  std::vector<std::array<std::int32_t, 2>> counts(x.columns);
  for_each_sample_cell(
      x, samples, [&](Index column, bool is_missing) { ++counts[column][is_missing ? 1 : 0]; });
  Vector all(x.columns);
  for (Index k = 0; const auto [filled, missing] : counts)
    all[k++] = filled > 0 ? filled / static_cast<double>(samples.size() - missing) : 0;
  return all;
}

double most_filled(Index n_rows, Index n_columns) {
  return defaults::kSparseFill * static_cast<double>(n_rows) * static_cast<double>(n_columns);
}

double fullest_voter(Vector fills, Index rows_per_class) {
  std::erase_if(fills, [](double fill) { return fill <= defaults::kSparseFill; });
  const Index n_dense = rows_per_class / defaults::kRowsPerDenseColumn;
  if (ssize(fills) <= n_dense) return defaults::kSparseFill;
  std::nth_element(fills.begin(), fills.begin() + n_dense, fills.end(), std::greater());
  return std::min(fills[n_dense], defaults::kAlwaysDenseFill);
}

}  // namespace

std::vector<Indices> disjoint_views(const Layout& layout) {
  std::vector<Indices> views = layout.views();
  std::vector<bool> is_taken(layout.columns.size());
  for (Indices& view : views) {
    std::erase_if(view, [&](Index k) { return is_taken[k]; });
    for (const Index k : view) is_taken[k] = true;
  }
  return views;
}

Indices count_filled(const MatrixView& x, const Samples& samples) {
  Indices counts(x.columns);
  for_each_filled(x, samples, [&](Index column) { ++counts[column]; });
  return counts;
}

bool may_vote(const FitSettings& settings) {
  const DensityOptions& density = settings.density;
  return settings.method == Method::features && density.bandwidth == Bandwidth::automatic &&
         density.kernel == Kernel::gaussian && !density.shrinkage && !density.exact &&
         !density.ranks && !density.hold && density.centre != true &&
         density.leave_one_out != false && settings.fusion.signed_weights != true;
}

Indices filled_columns_if_sparse(const MatrixView& x, const Samples& samples) {
  const double limit = most_filled(samples.size(), x.columns);
  if (count_nonzeros(x, samples.rows, 0, x.columns, limit) > limit) return {};
  Indices columns;
  if (x.columns / 64 > n_stored(x)) {  // A bit for each column would take more than the cells do.
    for_each_filled(x, samples, [&](Index k) { columns.push_back(static_cast<std::int32_t>(k)); });
    std::ranges::sort(columns);
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
    return columns;
  }
  std::vector<std::uint64_t> words(ceil_div(x.columns, 64));
  for_each_filled(x, samples,
                  [&](std::size_t k) { words[k / 64] |= std::uint64_t{1} << (k % 64); });
  for (std::int32_t w = 0; w < ssize(words); ++w) {
    for (std::uint64_t bits = words[w]; bits != 0; bits &= bits - 1)
      columns.push_back(64 * w + std::countr_zero(bits));
  }
  return columns;
}

std::vector<bool> find_sparse_views(const TrainingData& data) {
  const Index n = data.samples.size();
  std::vector<bool> are_sparse;
  Indices counts;
  for (const Indices& view : disjoint_views(data.layout)) {
    // Most dense views show it long before their last cell.
    double left = ssize(view) < defaults::kLeastVotingColumns ? -1 : most_filled(n, ssize(view));
    for (const auto [first, length] : is_dense(data.x) ? Runs::of(view).runs : Runs().runs)
      left -= count_nonzeros(data.x, data.samples.rows, first, first + length, left);
    if (left >= 0 && counts.empty()) counts = count_filled(data.x, data.samples);
    Index n_columns = 0;
    double n_cells = 0;
    for (const Index k : left >= 0 ? Positions(view) : Positions()) {
      n_columns += counts[k] > 0 ? 1 : 0;
      n_cells += counts[k];
    }
    are_sparse.push_back(n_columns >= defaults::kLeastVotingColumns &&
                         n_cells <= most_filled(n, n_columns));
  }
  return are_sparse;
}

ColumnRoles::ColumnRoles(const Part& part, const Samples& samples) {
  refuse_large_values(part.data, samples);
  const Vector fill = fills(part.data.x, samples);
  dense.resize(2);
  for (Index v = 0; Indices& view : disjoint_views(part.data.layout)) {
    const bool is_sparse = part.settings.sparse_views[v++];
    const double most =
        is_sparse ? fullest_voter(gather(fill, view), samples.size() / samples.n_classes) : -1;
    std::erase_if(view, [&](std::int32_t k) {
      const bool votes =
          fill[k] <= most && !std::ranges::binary_search(part.settings.density.categorical, k);
      if (!votes) dense[is_sparse ? 1 : 0].push_back(k);
      return !votes;
    });
    if (!view.empty()) voting.push_back(std::move(view));
  }
  std::erase(dense, Indices());
  for (Indices& places : dense) std::ranges::sort(places);
}

}  // namespace lindep
