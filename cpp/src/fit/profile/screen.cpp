#include "fit/profile/screen.hpp"

#include <cmath>

#include "base/matrix_copy.hpp"
#include "fit/profile/design.hpp"
#include "numeric/tiles.hpp"

namespace lindep {
namespace {

constexpr std::array kLowerQuantiles{0.040, 0.106, 0.227, 0.401};

struct Knots : std::array<double, 2 * kLowerQuantiles.size()> {
  // Of n > 0 values, of which `sorted(i)` is the i-th smallest.
  Knots(Index n, const auto& sorted) {
    for (Index q = 0; q < ssize(kLowerQuantiles); ++q) {
      const auto i = static_cast<Index>(kLowerQuantiles[q] * static_cast<double>(n));
      begin()[q] = sorted(i);
      rbegin()[q] = sorted(n - 1 - i);
    }
  }

  [[nodiscard]] float tied() const { return begin()[2] == rbegin()[2] ? 1 : 0; }
};

// One column's weighted sums over one class. The second of each pair is for the scores' sizes.
struct ClassSums {
  double mass = 0;
  std::array<double, 2> values{}, squares{};
};

// The likelihood ratio test that all classes lack the same share of a column's cells. A column
// that some class never has gets zero: that is more often how the data were gathered.
template <class Sums>
float test_gaps(const Design& design, const Sums& of) {
  const auto log_likelihood = [](double observed, double size) {
    const double missing = size - observed;
    if (!(std::min(observed, missing) > 1e-4 * size)) return 0.0;
    return observed * std::log(observed / size) + missing * std::log(missing / size);
  };
  double observed = 0;
  double size = 0;
  double by_class = 0;
  for (Index l = 0; l < ssize(design.classes); ++l) {
    const Design::Class& own = design.classes[l];
    if (own.mass == 0) continue;
    if (!(of(l).mass > 1e-6 * own.mass)) return 0;
    observed += own.per_mass() * of(l).mass;
    size += own.per_mass() * own.mass;
    by_class += log_likelihood(own.per_mass() * of(l).mass, own.per_mass() * own.mass);
  }
  return static_cast<float>(2 * std::max(by_class - log_likelihood(observed, size), 0.0));
}

// `of(l)` gives a class's sums.
template <class Sums>
Statistic analyse(const Design& design, double freedom, const Knots& knots, const Sums& of) {
  double mass = 0;
  double n = 0;
  double n_classes = 0;
  double inverse_sizes = 0;
  std::array<double, 2> values{}, squares{}, by_size{}, squared_by_size{};
  for (Index l = 0; l < ssize(design.classes); ++l) {
    const ClassSums sums = of(l);
    if (!(sums.mass > 1e-6 * design.classes[l].mass)) continue;
    const double per_mass = design.classes[l].per_mass();
    mass += sums.mass;
    n += sums.mass * per_mass;
    inverse_sizes += 1 / (sums.mass * per_mass);
    ++n_classes;
    for (int s = 0; s < 2; ++s) {
      values[s] += sums.values[s];
      squares[s] += sums.squares[s];
      by_size[s] += per_mass * sums.values[s];
      squared_by_size[s] += per_mass * square(sums.values[s]) / sums.mass;
    }
  }
  // The number of observations that carry the variance; for an indicator, its ones.
  const double n_carriers = n * square(values[1]) / (mass * squares[1]);
  const double variance = 2 * (n_classes - 1) +
                          (n * inverse_sizes - square(n_classes) - 2 * n_classes + 2) / n_carriers;
  const auto statistic = [&](int s) {
    const double spread = squares[s] / mass - square(values[s] / mass);
    if (!(spread > 1e-5 * squares[s] / mass)) return 0.0F;
    const double between = std::max(squared_by_size[s] - square(by_size[s]) / n, 0.0);
    return static_cast<float>(
        as_chi_squared(between / spread * (n - 1) / n, n_classes - 1, variance, freedom));
  };
  const bool varies = squares[0] * mass > (1 + 1e-5) * square(values[0]);
  const float gaps = test_gaps(design, of);
  if (!varies || n_classes < 2 || !(n_carriers > 1.5 && variance > 0))
    return {NAN, NAN, gaps, knots.tied()};
  return {statistic(0), statistic(1), gaps, knots.tied()};
}

struct TileSums {
  Lanes<float> mass, scores, sizes, squared_scores, squared_sizes;
};

// Adds the rows of a tile, which follow the design's, to their classes' sums. A unit's value is the
// mean of its rows' scores, and its weight falls with its missing cells.
template <class Value, std::size_t kCount>
void sum_tile(const Design& design, const Value* cells,
              const std::array<Lanes<Value>, kCount>& knots, TileSums* by_class) {
  widely_vectorized([&]() LINDEP_INLINE {
    const auto score = [&](Value value, Index k) LINDEP_INLINE {
      std::conditional_t<sizeof(Value) == 4, std::int32_t, std::int64_t> sum = 0;
#pragma GCC unroll 8
      for (const Lanes<Value>& knot : knots) sum += (value > knot[k]) - (value < knot[k]);
      return static_cast<float>(static_cast<std::int32_t>(sum));
    };
    for (const Design::Unit& unit : design.units) {
      const auto count = [&sums = by_class[unit.label]](Index k, float mass, float mean, float size)
                             LINDEP_INLINE {
                               sums.mass[k] += mass;
                               sums.scores[k] += mass * mean;
                               sums.sizes[k] += mass * size;
                               sums.squared_scores[k] += mass * mean * mean;
                               sums.squared_sizes[k] += mass * size * size;
                             };
      const Value* row = cells + unit.first * kTileWidth;
      const float per_row = unit.weight / static_cast<float>(unit.size);
      if (unit.size == 1) {
#pragma omp simd
        for (Index k = 0; k < kTileWidth; ++k) {
          const float own = score(row[k], k);
          count(k, std::isnan(row[k]) ? 0 : per_row, own, std::abs(own));
        }
        continue;
      }
      Lanes<float> seen{}, scores{}, sizes{};
      for (Index e = 0; e < unit.size; ++e, row += kTileWidth) {
#pragma omp simd
        for (Index k = 0; k < kTileWidth; ++k) {
          const float own = score(row[k], k);
          seen[k] += std::isnan(row[k]) ? 0.0F : 1.0F;
          scores[k] += own;
          sizes[k] += std::abs(own);
        }
      }
#pragma omp simd
      for (Index k = 0; k < kTileWidth; ++k) {
        const float inverse = 1 / std::max(seen[k], 1.0F);
        count(k, per_row * seen[k], scores[k] * inverse, sizes[k] * inverse);
      }
    }
  });
}

template <class Value>
void measure_tile(const Design& design, double freedom, const SortedTile<Value>& tile, Index width,
                  Statistic* out, Arena& arena) {
  const auto knots_of = [&](Index k) {
    return Knots(std::max(tile.n_observed[k], 1), tile.in_order(k));
  };
  std::array<Lanes<Value>, 2 * kLowerQuantiles.size()> knots;
  for (Index k = 0; k < kTileWidth; ++k) {
    for (Index q = 0; const double knot : knots_of(k)) knots[q++][k] = static_cast<Value>(knot);
  }
  auto* sums = arena.zeros<TileSums>(ssize(design.classes));
  sum_tile(design, tile.cells, knots, sums);
  for (Index k = 0; k < width; ++k) {
    const Index n = tile.n_observed[k];
    out[k] = analyse(design, freedom, knots_of(k), [&](Index l) -> ClassSums {
      const TileSums& s = sums[l];
      return {s.mass[k], {s.scores[k], s.sizes[k]}, {s.squared_scores[k], s.squared_sizes[k]}};
    });
    if (n > 0 && (std::isinf(tile.in_order(k)(0)) || std::isinf(tile.in_order(k)(n - 1))))
      out[k] = {HUGE_VALF, HUGE_VALF};
  }
}

// The same sums in time proportional to the non-zeros: every unit starts as zeros, and those that
// have other values are then corrected.
class SparseColumns {
 public:
  SparseColumns(const Design& design, Index n_rows)
      : design_(design), unit_of_(n_rows, -1), units_(design.units.size()) {
    for (std::int32_t u = 0; u < ssize(design.units); ++u) {
      for (Index e = 0; e < design.units[u].size; ++e)
        unit_of_[design.rows[design.units[u].first + e]] = u;
    }
  }

  // `columns` has a line for each column of X.
  Statistic statistic(const MatrixView& columns, Index k, double freedom) {
    const auto for_each_cell = [&](const auto& visit) {
      for_each_nonzero(columns, k, k + 1, [&](Index, Index row, double value) {
        if (unit_of_[row] >= 0) visit(row, value);
      });
    };
    Index n = ssize(design_.rows);
    filled_.clear();
    for_each_cell(
        [&](Index, double value) { std::isnan(value) ? void(--n) : filled_.push_back(value); });
    if (std::ranges::any_of(filled_, [](double value) { return std::isinf(value); }))
      return {HUGE_VALF, HUGE_VALF};
    if (n == 0) return {NAN, NAN};
    const Index n_negative = std::ranges::count_if(filled_, [](double value) { return value < 0; });
    const Knots knots(n, [&, n_zeros = n - ssize(filled_)](Index i) {
      if (i >= n_negative && i < n_negative + n_zeros) return 0.0;
      const auto at = filled_.begin() + (i < n_negative ? i : i - n_zeros);
      std::nth_element(filled_.begin(), at, filled_.end());
      return *at;
    });
    const auto score = [&](double value) {
      double sum = 0;
      for (const double knot : knots) sum += (value > knot ? 1 : 0) - (value < knot ? 1 : 0);
      return sum;
    };

    const std::array of_zero{score(0), std::abs(score(0))};
    touched_.clear();
    for_each_cell([&](Index row, double value) {
      Change& unit = units_[unit_of_[row]];
      if (unit.n_cells++ == 0) touched_.push_back(unit_of_[row]);
      unit.n_missing += std::isnan(value) ? 1 : 0;
      unit.scores = {unit.scores[0] + score(value), unit.scores[1] + std::abs(score(value))};
    });
    if (touched_.empty()) return {NAN, NAN};
    sums_.assign(design_.classes.size(), {});
    const auto count = [&](Index label, double mass, std::array<double, 2> means) {
      sums_[label].mass += mass;
      for (int s = 0; s < 2; ++s) {
        sums_[label].values[s] += mass * means[s];
        sums_[label].squares[s] += mass * square(means[s]);
      }
    };
    for (Index l = 0; l < ssize(sums_); ++l) count(l, design_.classes[l].mass, of_zero);
    for (const Index u : touched_) {
      const Design::Unit& unit = design_.units[u];
      const Change own = std::exchange(units_[u], {});
      const auto size = static_cast<double>(unit.size);
      const auto mean = [&](int s) {
        return (own.scores[s] + (size - own.n_cells) * of_zero[s]) /
               std::max(size - own.n_missing, 1.0);
      };
      count(unit.label, -unit.weight, of_zero);
      count(unit.label, unit.weight * (1 - own.n_missing / size), {mean(0), mean(1)});
    }
    return analyse(design_, freedom, knots, [&](Index l) { return sums_[l]; });
  }

 private:
  struct Change {
    double n_cells = 0, n_missing = 0;
    std::array<double, 2> scores{};
  };

  const Design& design_;
  Indices unit_of_;
  Vector filled_;
  std::vector<Change> units_;  // Zero between columns.
  Indices touched_;
  std::vector<ClassSums> sums_;
};

MatrixView transposed_sparse(MatrixView x) {
  std::swap(x.rows, x.columns);
  const auto flip = []<class Storage>(Storage& storage) {
    if constexpr (!kIsDense<Storage>)
      storage.by = storage.by == Compressed::rows ? Compressed::columns : Compressed::rows;
  };
  std::visit(flip, x.storage);
  return x;
}

}  // namespace

double degrees_of_freedom(const Samples& samples) {
  return static_cast<double>(
      std::max<Index>(samples.n_classes - 1 - std::ranges::count(samples.class_totals(), 0.0), 1));
}

// Cornish and Fisher's expansion, from the normal quantile z.
double chance_level(double freedom, Index n_tests) {
  const double z = std::sqrt(2 * std::log(100 * static_cast<double>(n_tests))) - 0.7;
  return freedom + std::sqrt(2 * freedom) * z + 2 * z * z / 3;
}

void measure(const MatrixView& x, const MeasuredRows& screen, Statistic* out, Team& team) {
  const Design design(screen);
  const double freedom = degrees_of_freedom(screen.samples);
  const auto run = [&](Index block, Index per_column, const auto& measure_block) {
    team.run_blocks(x.columns, block, static_cast<double>(per_column * x.columns),
                    [&](Index begin, Index end, int worker) {
                      measure_block(begin, end, worker);
                      if (worker == 0)
                        team.announce("select",
                                      static_cast<double>(end) / static_cast<double>(x.columns));
                    });
  };
  if (is_dense(x)) {
    return run(tiled_columns(ssize(design.rows)), 8 * ssize(design.rows),
               [&](Index begin, Index end, int worker) {
                 Arena& arena = team.arena(worker);
                 with_dense(x, [&](const auto& dense) {
                   for_each_tile(dense, design.rows, begin, end, arena,
                                 [&](const auto& tile, Index first, Index width) {
                                   measure_tile(design, freedom, tile, width, out + first, arena);
                                 });
                 });
               });
  }
  Arena arena;
  const MatrixView columns = by_rows(transposed_sparse(x), arena);
  std::vector<SparseColumns> workers(team.size(), {design, x.rows});
  run(4096, 500, [&](Index begin, Index end, int worker) {
    for (Index k = begin; k < end; ++k) out[k] = workers[worker].statistic(columns, k, freedom);
  });
}

}  // namespace lindep
