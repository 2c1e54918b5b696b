#include "fit/votes/filled_cells.hpp"

#include "base/matrix_copy.hpp"
#include "fit/defaults.hpp"

namespace lindep {
namespace {

// Halfway between the median and the nearest other value, on the side that has more. It reorders
// the values.
double halving_value(Vector& values) {
  if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end()) return HUGE_VAL;
  const auto middle = values.begin() + ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  const double median = *middle;
  double below = -HUGE_VAL;
  double above = HUGE_VAL;
  Index surplus_above = 0;
  for (const double value : values) {
    below = std::max(below, value < median ? value : -HUGE_VAL);
    above = std::min(above, value > median ? value : HUGE_VAL);
    surplus_above += (value > median ? 1 : 0) - (value < median ? 1 : 0);
  }
  return surplus_above > 0 ? std::midpoint(median, above) : std::midpoint(below, median);
}

}  // namespace

FilledCells::FilledCells(const MatrixView& given, const Samples& of, std::span<const Indices> views,
                         Index first_sum)
    : views(views),
      starts(given.columns + 2),
      lengths(of.size() * views.size()),
      labels(of.labels),
      sums(of.n_classes * views.size()) {
  require_memory(bytes(static_cast<double>(is_dense(given) ? 0 : n_stored(given)), given.columns),
                 "Counting the votes", "Use fewer rows or features.");
  Indices rows = of.rows;
  for (std::int32_t l = 0; l < given.rows - first_sum; ++l) {
    rows.push_back(static_cast<std::int32_t>(first_sum + l));
    labels.push_back(l);
  }
  Arena arena;
  const MatrixView x = by_rows(given, arena);
  Indices view_of(x.columns, -1);
  for (std::int32_t v = 0; v < ssize(views); ++v) {
    for (const Index k : views[v]) view_of[k] = v;
  }
  Indices order = up_to(ssize(rows));
  std::ranges::stable_sort(order, {}, [&](Index j) { return labels[j]; });
  const auto for_each_cell = [&](const auto& visit) {
    for (const std::int32_t j : order) {
      for_each_nonzero(x, rows[j], rows[j] + 1, [&](Index, Index k, double value) {
        if (view_of[k] >= 0 && !std::isnan(value)) visit(j, k, value);
      });
    }
  };
  for_each_cell([&](Index j, Index k, double value) {
    ++starts[k + 2];
    if (j < of.size()) {
      ++lengths[j * ssize(views) + view_of[k]];
    } else {
      sums[labels[j] * ssize(views) + view_of[k]] += value;
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  samples = Buffer<std::int32_t>(starts.back());
  values = Buffer<double>(starts.back());
  for_each_cell([&](std::int32_t j, Index k, double value) {
    const Index at = starts[k + 1]++;
    samples[at] = j;
    values[at] = value;
  });
  starts.pop_back();
}

Vector FilledCells::thresholds() const {
  Vector all(n_columns(), HUGE_VAL);
  Vector own;
  Vector of_rare_columns;
  for (const Indices& view : views) {
    const auto is_rare = [&](Index k) {
      return starts[k + 1] - starts[k] < defaults::kCellsOfCommonColumn;
    };
    of_rare_columns.clear();
    for (const Index k : view) {
      own.clear();
      Vector& pool = is_rare(k) ? of_rare_columns : own;
      for (Index e = starts[k]; e < starts[k + 1]; ++e) pool.push_back(values[e]);
      all[k] = halving_value(own);
    }
    const double shared = halving_value(of_rare_columns);
    for (const Index k : view) all[k] = is_rare(k) ? shared : all[k];
  }
  return std::ranges::min(all) < HUGE_VAL ? all : Vector();
}

}  // namespace lindep
