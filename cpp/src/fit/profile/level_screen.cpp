// The screen of categorical columns.
#include <unordered_map>

#include "base/matrix_copy.hpp"
#include "fit/profile/design.hpp"
#include "numeric/vectors.hpp"

namespace lindep {
namespace {

// The effective number of units that have each level, by class. `codes` follows the design's rows.
std::vector<Vector> count_levels(const Design& design, Values codes) {
  std::unordered_map<double, Index> numbers;
  std::vector<Vector> table;
  for (const Design::Unit& unit : design.units) {
    const double share =
        unit.weight * design.classes[unit.label].per_mass() / static_cast<double>(unit.size);
    for (const double code : codes.subspan(unit.first, unit.size)) {
      const auto [at, is_new] = numbers.try_emplace(std::isnan(code) ? -1 : code, ssize(table));
      if (is_new) table.emplace_back(design.classes.size());
      table[at->second][unit.label] += share;
    }
  }
  return table;
}

// Rare levels of rare classes widen the statistic's law.
Statistic pearson(const std::vector<Vector>& table, double freedom) {
  if (table.size() < 2) return {NAN, NAN};
  Vector sizes(table.front().size());
  for (const Vector& level : table) add_scaled(1, level.data(), sizes.data(), ssize(sizes));
  const double n = std::reduce(sizes.begin(), sizes.end());
  double value = -n;
  double rare_levels = -square(static_cast<double>(table.size())) / n;
  for (const Vector& level : table) {
    const double count = std::reduce(level.begin(), level.end());
    rare_levels += 1 / std::max(count, 1.0);
    for (Index l = 0; l < ssize(sizes); ++l)
      value += level[l] > 0 ? n * square(level[l]) / (count * sizes[l]) : 0;
  }
  double rare_classes = -square(freedom + 1);
  for (const double size : sizes) rare_classes += size > 0 ? n / size : 0;
  const double mean = freedom * static_cast<double>(table.size() - 1);
  const double variance = 2 * mean + std::max(rare_levels, 0.0) * std::max(rare_classes, 0.0);
  const auto statistic = static_cast<float>(
      as_chi_squared(std::max(value, 0.0) * (n - 1) / n, mean, variance, freedom));
  return {statistic, statistic};
}

}  // namespace

void measure_levels(const MatrixView& x, const MeasuredRows& screen, Statistic* out, Team& team) {
  const Design design(screen);
  const double freedom = degrees_of_freedom(screen.samples);
  const Index n = ssize(design.rows);
  const Indices all = up_to(x.columns);
  const auto measure_block = [&](Index begin, Index end, int) {
    Vector row(end - begin);
    std::vector columns(row.size(), Vector(n));
    for (Index e = 0; e < n; ++e) {
      read_cells(x, design.rows[e], Positions(all).subspan(begin, end - begin), row.data());
      for (Index k = 0; k < ssize(row); ++k) columns[k][e] = row[k];
    }
    for (Index k = begin; k < end; ++k)
      out[k] = pearson(count_levels(design, columns[k - begin]), freedom);
  };
  team.run_blocks(x.columns, 16, static_cast<double>(20 * n * x.columns), measure_block);
}

}  // namespace lindep
