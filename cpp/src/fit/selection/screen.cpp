#include "fit/selection/screen.hpp"

#include <cmath>
#include <limits>

#include "base/matrix_copy.hpp"
#include "fit/selection/design.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

constexpr std::array kLowerQuantiles{0.040, 0.106, 0.227, 0.401};
constexpr int kScoreKnots = 2 * kLowerQuantiles.size();
constexpr Index kPanel = 256;  // Columns whose knots and sums stay in the first-level cache.

template <class T>
using ByColumn = std::array<T, kPanel>;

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
Statistic analyse(const Design& design, double freedom, const Sums& of) {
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
  if (!varies || n_classes < 2 || !(n_carriers > 1.5 && variance > 0)) return {NAN, NAN, gaps};
  return {statistic(0), statistic(1), gaps};
}

// The place of a knot among n sorted values.
Index knot_place(int knot, Index n) {
  const bool is_lower = knot < kScoreKnots / 2;
  const auto place = static_cast<Index>(kLowerQuantiles[is_lower ? knot : kScoreKnots - 1 - knot] *
                                        static_cast<double>(n));
  return std::max<Index>(is_lower ? place : n - 1 - place, 0);
}

template <class Value>
class DensePanel {
 public:
  // Each row of `values` has kPanel columns side by side.
  DensePanel(const Design& design, const Value* values, Index stride, Arena& arena)
      : design_(design),
        values_(values),
        stride_(stride),
        sums_(arena.zeros<Sums>(ssize(design.classes))) {
    find_knots(arena.take<ByColumn<Value>>(Design::kPilotRows));
    for (const Design::Unit& unit : design.units) add(unit);
  }

  [[nodiscard]] Statistic statistic(Index k, double freedom) const {
    if (std::isinf(largest_[k])) return {HUGE_VALF, HUGE_VALF};
    return analyse(design_, freedom, [&](Index l) -> ClassSums {
      const Sums& s = sums_[l];
      return {s.mass[k], {s.scores[k], s.sizes[k]}, {s.squared_scores[k], s.squared_sizes[k]}};
    });
  }

 private:
  struct Sums {
    ByColumn<float> mass, scores, sizes, squared_scores, squared_sizes;
  };

  // Batcher's odd-even merge sort has no branches, so it sorts all the columns at once.
  void find_knots(ByColumn<Value>* sorted) {
    const Index n = ssize(design_.pilots);
    ByColumn<std::int32_t> n_observed{};
    widely_vectorized([&, n, sorted]() LINDEP_INLINE {
      for (Index i = 0; i < n; ++i) {
        const Value* row = values_ + design_.pilots[i] * stride_;
        for (Index k = 0; k < kPanel; ++k) {
          sorted[i][k] = std::isnan(row[k]) ? std::numeric_limits<Value>::infinity() : row[k];
          n_observed[k] += std::isnan(row[k]) ? 0 : 1;
        }
      }
      for (Index run = 1; run < n; run *= 2) {
        for (Index gap = run; gap > 0; gap /= 2) {
          for (Index i = gap % run; i + gap < n; i += (i + 1) % gap == 0 ? gap + 1 : 1) {
            if ((i ^ (i + gap)) >= 2 * run) continue;
            Value* low = sorted[i].data();
            Value* high = sorted[i + gap].data();
#pragma omp simd
            for (Index k = 0; k < kPanel; ++k) {
              const Value a = low[k];
              const Value b = high[k];
              low[k] = a < b ? a : b;
              high[k] = b < a ? a : b;
            }
          }
        }
      }
    });
    for (int q = 0; q < kScoreKnots; ++q) {
      const Index usual = knot_place(q, n);
      for (Index k = 0; k < kPanel; ++k)
        knots_[q][k] = sorted[n_observed[k] == n ? usual : knot_place(q, n_observed[k])][k];
    }
  }

  LINDEP_INLINE float score(Value value, Index k) {
    Value sum = 0;
#pragma GCC unroll 8
    for (int q = 0; q < kScoreKnots; ++q)
      sum += (value > knots_[q][k] ? Value{1} : 0) - (value < knots_[q][k] ? Value{1} : 0);
    largest_[k] = std::abs(value) > largest_[k] ? std::abs(value) : largest_[k];
    return static_cast<float>(sum);
  }

  // A unit's value is the mean of its rows' scores, and its weight falls with its missing cells.
  void add(const Design::Unit& unit) {
    constexpr Index kAhead = 2;
    const auto row_at = [&](Index e) {
      prefetch(values_ + design_.rows[std::min(e + kAhead, ssize(design_.rows) - 1)] * stride_,
               kPanel);
      return values_ + design_.rows[e] * stride_;
    };
    widely_vectorized([&, weight = unit.weight, sums = &sums_[unit.label]]() LINDEP_INLINE {
      const auto count = [=](Index k, float mass, float mean, float size) LINDEP_INLINE {
        sums->mass[k] += mass;
        sums->scores[k] += mass * mean;
        sums->sizes[k] += mass * size;
        sums->squared_scores[k] += mass * mean * mean;
        sums->squared_sizes[k] += mass * size * size;
      };
      if (unit.size == 1) {
        const Value* row = row_at(unit.first);
#pragma omp simd
        for (Index k = 0; k < kPanel; ++k) {
          const float own = score(row[k], k);
          count(k, std::isnan(row[k]) ? 0 : weight, own, std::abs(own));
        }
        return;
      }
      ByColumn<float> seen{}, scores{}, sizes{};
      for (Index e = unit.first; e < unit.first + unit.size; ++e) {
        const Value* row = row_at(e);
#pragma omp simd
        for (Index k = 0; k < kPanel; ++k) {
          const float own = score(row[k], k);
          seen[k] += std::isnan(row[k]) ? 0.0F : 1.0F;
          scores[k] += own;
          sizes[k] += std::abs(own);
        }
      }
      const float per_row = weight / static_cast<float>(unit.size);
#pragma omp simd
      for (Index k = 0; k < kPanel; ++k) {
        const float inverse = 1 / std::max(seen[k], 1.0F);
        count(k, per_row * seen[k], scores[k] * inverse, sizes[k] * inverse);
      }
    });
  }

  const Design& design_;
  const Value* values_;
  Index stride_;
  Sums* sums_;  // By class.
  std::array<ByColumn<Value>, kScoreKnots> knots_;
  ByColumn<Value> largest_{};
};

template <class Value>
void measure_dense(const MatrixView& x, const Dense<Value>& dense, const Design& design,
                   double freedom, Statistic* out, Team& team) {
  const auto measure_panel = [&](Index begin, Index end, int worker) {
    Arena& arena = team.arena(worker);
    const Arena::Scope scope(arena);
    const Value* values = dense.values + begin * dense.column_stride;
    Index stride = dense.row_stride;
    if (dense.column_stride != 1 || end - begin < kPanel) {
      Value* copy = arena.zeros<Value>(x.rows * kPanel);
      for (Index first = 0; first < x.rows; first += 16) {
        for (Index k = 0; k < end - begin; ++k) {
          for (Index i = first; i < std::min(first + 16, x.rows); ++i)
            copy[i * kPanel + k] = values[i * stride + k * dense.column_stride];
        }
      }
      values = copy;
      stride = kPanel;
    }
    const DensePanel<Value> panel(design, values, stride, arena);
    for (Index k = begin; k < end; ++k) out[k] = panel.statistic(k - begin, freedom);
    if (worker == 0)
      team.announce("select", static_cast<double>(end) / static_cast<double>(x.columns));
  };
  team.run_blocks(x.columns, kPanel, static_cast<double>(4 * x.columns * ssize(design.rows)),
                  measure_panel);
}

// The same sums in time proportional to the non-zeros: every unit starts as zeros, and those that
// have other values are then corrected.
class SparseColumns {
 public:
  SparseColumns(const Design& design, Index n_rows)
      : design_(design), unit_of_(n_rows, -1), is_pilot_(n_rows), units_(design.units.size()) {
    for (std::int32_t u = 0; u < ssize(design.units); ++u) {
      for (Index e = 0; e < design.units[u].size; ++e)
        unit_of_[design.rows[design.units[u].first + e]] = u;
    }
    for (const Index row : design.pilots) is_pilot_[row] = true;
  }

  // `columns` has a line for each column of X.
  Statistic statistic(const MatrixView& columns, Index k, double freedom) {
    const auto for_each_cell = [&](const auto& visit) {
      for_each_nonzero(columns, k, k + 1, [&](Index, Index row, double value) {
        if (unit_of_[row] >= 0) visit(row, value);
      });
    };
    std::array<double, Design::kPilotRows> sorted{};
    Index n = ssize(design_.pilots);
    Index n_filled = 0;
    bool is_finite = true;
    for_each_cell([&](Index row, double value) {
      is_finite = is_finite && !std::isinf(value);
      if (is_pilot_[row] && std::isnan(value)) --n;
      if (is_pilot_[row] && !std::isnan(value)) sorted[n_filled++] = value;
    });
    if (!is_finite) return {HUGE_VALF, HUGE_VALF};
    if (n == 0) return {NAN, NAN};
    if (n_filled > 0) std::sort(sorted.begin(), sorted.begin() + n);
    std::array<double, kScoreKnots> knots;
    for (int q = 0; q < kScoreKnots; ++q) knots[q] = sorted[knot_place(q, n)];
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
    return analyse(design_, freedom, [&](Index l) { return sums_[l]; });
  }

 private:
  struct Change {
    double n_cells = 0, n_missing = 0;
    std::array<double, 2> scores{};
  };

  const Design& design_;
  Indices unit_of_;
  std::vector<bool> is_pilot_;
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
  if (is_dense(x))
    return with_dense(
        x, [&](const auto& dense) { measure_dense(x, dense, design, freedom, out, team); });
  Arena arena;
  const MatrixView columns = by_rows(transposed_sparse(x), arena);
  std::vector<SparseColumns> workers(team.size(), {design, x.rows});
  const auto measure_block = [&](Index begin, Index end, int worker) {
    for (Index k = begin; k < end; ++k) out[k] = workers[worker].statistic(columns, k, freedom);
    if (worker == 0)
      team.announce("select", static_cast<double>(end) / static_cast<double>(x.columns));
  };
  team.run_blocks(x.columns, 16 * kPanel, static_cast<double>(500 * x.columns), measure_block);
}

}  // namespace lindep
