#include "fit/kernels/scaling.hpp"

#include <cmath>

#include "fit/defaults.hpp"
#include "fit/kernels/gaps.hpp"
#include "fit/kernels/ranks.hpp"
#include "fit/related_rows.hpp"
#include "fit/selection/screen.hpp"
#include "fit/sentinels.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

// Of every column of X, over the training rows. A sentinel counts as missing.
struct ColumnSummaries {
  ColumnSummaries(const MatrixView& x, Positions rows, Values sentinels, Team& team)
      : lows(x.columns, HUGE_VAL),
        highs(x.columns, -HUGE_VAL),
        n_filled(x.columns),
        n_missing(x.columns),
        masses(x.columns) {
    double* low = lows.data();
    double* high = highs.data();
    double* filled = n_filled.data();
    double* missing = n_missing.data();
    double* mass = masses.data();
    const auto count = [=](Index k, double cell) LINDEP_INLINE {
      const double value = cell == sentinels[k] ? NAN : cell;
      low[k] = value < low[k] ? value : low[k];
      high[k] = value > high[k] ? value : high[k];
      filled[k] += std::abs(value) > 0 ? 1.0 : 0.0;
      missing[k] += std::isnan(value) ? 1.0 : 0.0;
      mass[k] += std::isnan(value) ? 0 : std::abs(value);
    };
    if (is_dense(x)) {
      const auto count_block = [&](Index begin, Index end, int) {
        std::array<double, 512> cells;
        for (const Index row : rows) {
          read_row(x, row, begin, std::span(cells).first(end - begin));
          vectorized([=, cell = cells.data()]() LINDEP_INLINE {
#pragma omp simd
            for (Index k = begin; k < end; ++k) count(k, cell[k - begin]);
          });
        }
      };
      team.run_blocks(x.columns, 512, static_cast<double>(ssize(rows) * x.columns), count_block);
      return;
    }
    for (const Index row : rows)
      for_each_nonzero(x, row, row + 1, [&](Index, Index k, double value) { count(k, value); });
    for (Index k = 0; k < x.columns; ++k) {
      if (n_filled[k] + n_missing[k] < static_cast<double>(rows.size())) count(k, 0);
    }
  }

  [[nodiscard]] double size(Index k) const { return std::max(-lows[k], highs[k]); }
  [[nodiscard]] bool varies(Index k) const {
    return highs[k] - lows[k] > 1e-13 * size(k) && size(k) > 1e-300;
  }

  Vector lows, highs;
  Vector n_filled;  // Neither zero nor missing.
  Vector n_missing;
  Vector masses;  // The sum of the values' sizes.
};

struct MomentsByDim {
  Vector means, variances;
};

// Of each dimension's cells that are not missing, nor over `reach` deviations from the mean of
// `outer`.
MomentsByDim moments_within(const PointsOf<double>& raw, const MomentsByDim& outer, double reach) {
  const auto mean_power = [&](const Vector& centres, int power) {
    Vector sums(raw.n_dims);
    Vector counts(raw.n_dims);
    const double* centre = centres.data();
    const double* mean = outer.means.data();
    const double* variance = outer.variances.data();
    double* sum = sums.data();
    double* count = counts.data();
    for (Index i = 0; i < raw.size; ++i) {
      const double* point = raw.values + raw.start(i);
      vectorized([=, limit = square(reach), n = raw.n_dims]() LINDEP_INLINE {
#pragma omp simd
        for (Index k = 0; k < n; ++k) {
          const bool is_within = square(point[k] - mean[k]) <= limit * variance[k];
          const double rest = is_within ? point[k] - centre[k] : 0;
          sum[k] += power == 1 ? rest : rest * rest;
          count[k] += is_within ? 1.0 : 0.0;
        }
      });
    }
    for (Index k = 0; k < raw.n_dims; ++k) sums[k] /= std::max(counts[k], 1.0);
    return sums;
  };
  const Vector means = mean_power(Vector(raw.n_dims), 1);
  return {means, mean_power(means, 2)};
}

class ViewPlanner {
 public:
  ViewPlanner(const MatrixView& x, const Samples& samples, Positions groups,
              const DensityOptions& density, Team& team)
      : x_(x),
        samples_(samples),
        groups_(groups),
        n_(static_cast<double>(samples.size())),
        categorical_(density.categorical),
        sentinels_(sentinels_of_numbers()),
        summaries_(x, samples.rows, sentinels_, team),
        team_(team) {}

  [[nodiscard]] bool is_categorical(Index column) const {
    return std::ranges::binary_search(categorical_, column);
  }

  [[nodiscard]] Indices varying(Indices columns) const {
    std::erase_if(columns, [&](Index k) { return !summaries_.varies(k); });
    return columns;
  }

  // Indicator columns make a table mostly zeros too. A measurement among them shows in a column
  // that is nearly always filled, and outweighs the rest as no word does.
  [[nodiscard]] bool are_words(const Indices& columns) const {
    double n_filled = 0, n_observed = 0, mass = 0, of_full_columns = 0;
    for (const Index k : columns) {
      if (is_categorical(k)) return false;
      n_filled += summaries_.n_filled[k];
      n_observed += observed(k);
      mass += summaries_.masses[k];
      of_full_columns += summaries_.n_filled[k] > 0.9 * observed(k) ? summaries_.masses[k] : 0;
    }
    const bool is_table = ssize(columns) <= defaults::kWidestTable && 2 * of_full_columns > mass;
    return ssize(columns) >= defaults::kWordsWidth &&
           n_filled < defaults::kWordsDensity * n_observed && !is_table;
  }

  // Scaling as words discards the rows' totals, and distorts measurements. That may be wrong if
  // the columns are few, one is nearly full, or the totals tell of the class.
  [[nodiscard]] bool may_be_amounts(const ColumnSet& set) const {
    if (set.size() < defaults::kLeastVocabulary || std::ranges::any_of(set.columns(), [&](Index k) {
          return summaries_.n_filled[k] > 0.9 * observed(k);
        }))
      return true;
    Vector totals(x_.rows);
    Vector scratch(set.size());
    for (const Index row : samples_.rows)
      set.for_each_nonzero(x_, row, scratch.data(),
                           [&](Index, double value) { totals[row] += std::abs(value); });
    Statistic statistic{};
    Team serial;
    measure(row_major(totals.data(), x_.rows, 1), {samples_, {}}, &statistic, serial);
    return statistic.place > 3 * degrees_of_freedom(samples_) + 10 &&
           statistic.place > defaults::kTellingTotals * n_;
  }

  [[nodiscard]] ViewPlan sparse(Index number, const Indices& columns, bool as_amounts) const {
    const auto embedding = std::make_shared<SparseEmbedding>();
    embedding->n_columns = ssize(columns);
    ViewPlan plan{{number, ColumnSet(columns), embedding}};
    for (const Index k : columns) {
      plan.n_values += 2 * summaries_.n_filled[k];
      plan.n_missing += summaries_.n_missing[k] / static_cast<double>(columns.size());
      if (as_amounts) embedding->scales.push_back(summaries_.n_filled[k] / summaries_.masses[k]);
    }
    return plan;
  }

  [[nodiscard]] ViewPlan numbers(Index number, const Indices& view) const {
    const auto embedding = std::make_shared<NumberEmbedding>();
    Indices columns, categoricals;
    const Indices gaps = gaps_of(view);
    for (const std::int32_t k : varying(view)) {
      if (!is_categorical(k)) {  // Within [-1, 1], no square overflows.
        columns.push_back(k);
        embedding->factors.push_back((summaries_.lows[k] >= 0 ? -1 : 1) / summaries_.size(k));
        continue;
      }
      const Indices codes = read_codes(x_, samples_.rows, k);
      Indices common = common_levels(codes);
      if (common.empty()) continue;
      categoricals.push_back(k);
      const bool has_others = std::ranges::any_of(
          codes, [&](Index code) { return code >= 0 && place_of(code, common) < 0; });
      embedding->categoricals.push_back({std::move(common), has_others});
    }
    // A column such as a tick box tells only by its gaps. It is a number that is always zero.
    for (const std::int32_t k : gaps) {
      if (summaries_.varies(k) && (!is_categorical(k) || std::ranges::count(categoricals, k) > 0))
        continue;
      columns.push_back(k);
      embedding->factors.push_back(0);
    }
    columns.insert(columns.end(), categoricals.begin(), categoricals.end());
    for (std::int32_t slot = 0; slot < ssize(columns); ++slot) {
      if (place_of(columns[slot], gaps) >= 0) embedding->gaps.push_back(slot);
      if (std::isnan(sentinels_[columns[slot]])) continue;
      embedding->sentinel_slots.push_back(slot);
      embedding->sentinels.push_back(sentinels_[columns[slot]]);
    }
    if (columns.empty()) {  // Every row will be at the origin.
      columns = {view.front()};
      embedding->factors = {0};
    }
    ViewPlan plan{{number, ColumnSet(columns), embedding}};
    double most = 1;
    for (const Index k : columns) {
      most = std::max(most, observed(k));
      plan.n_missing += summaries_.n_missing[k] / static_cast<double>(columns.size());
    }
    // A column that few rows have must not decide the distances of the rows that have it.
    for (const Index k : columns)
      embedding->shares.push_back(
          square(std::clamp(observed(k) / most / defaults::kUsuallyObserved, 1e-4, 1.0)));
    fit_scales(*embedding, plan.view.columns);
    plan.n_values = n_ * static_cast<double>(embedding->means.size());
    return plan;
  }

 private:
  [[nodiscard]] Vector sentinels_of_numbers() const {
    Vector sentinels = find_sentinels(x_, up_to(x_.columns), samples_);
    for (const Index k : categorical_) sentinels[k] = NAN;
    return sentinels;
  }

  [[nodiscard]] Indices gaps_of(const Indices& view) const {
    Indices gappy = view;
    std::erase_if(gappy, [&](Index k) { return summaries_.n_missing[k] == 0; });
    std::ranges::sort(gappy);
    return telling_gaps(x_, view, gappy, sentinels_, {samples_, groups_}, team_);
  }

  [[nodiscard]] double observed(Index k) const { return n_ - summaries_.n_missing[k]; }

  void fit_scales(NumberEmbedding& embedding, const ColumnSet& columns) const {
    constexpr Index kMostCells = Index{1} << 23U;  // More rows would change the scales little.
    const Indices slots = embedding.slots_of_dims();
    const Index n_dims = ssize(slots);
    embedding.means.resize(n_dims);
    embedding.scales.assign(n_dims, 1);
    embedding.limits.assign(n_dims, defaults::kMostDeviations);
    Arena& arena = team_.arena(0);
    const Arena::Scope scope(arena);
    const auto raw = PointsOf<double>::dense(
        std::min(samples_.size(), std::max<Index>(kMostCells / n_dims, 128)), n_dims, arena);
    for (Index i = 0; i < raw.size; ++i)
      embedding.read_raw(x_, columns, samples_.rows[i * samples_.size() / raw.size],
                         raw.values + raw.start(i));

    // Wild cells would squeeze all the others into one point. They are left out wherever that
    // shrinks the deviation tenfold, and the others still vary. Each round removes one scale of
    // them.
    auto [means, variances] = moments_within(raw, {Vector(n_dims), Vector(n_dims, 1)}, 2);
    bool has_shrunk = true;
    for (int round = 0; round < 4 && std::exchange(has_shrunk, false); ++round) {
      team_.poll();
      const MomentsByDim inner = moments_within(raw, {means, variances}, defaults::kBulkDeviations);
      for (Index k = 0; k < ssize(embedding.factors); ++k) {
        if (100 * inner.variances[k] >= variances[k] ||
            inner.variances[k] <= square(1e-10 * inner.means[k]))
          continue;
        std::tie(means[k], variances[k], embedding.limits[k]) =
            std::tuple(inner.means[k], inner.variances[k], defaults::kWildDeviations);
        has_shrunk = true;
      }
    }
    // A column's indicators share one scale, which gives them a total variance of 1. Levels that
    // few rows have in all keep their small variance.
    for (auto first = variances.begin() + ssize(embedding.factors);
         const auto& column : embedding.categoricals) {
      const auto last = first + ssize(column.codes);
      std::fill(first, last, std::max(std::reduce(first, last), column.has_others ? 0.5 : 1e-9));
      first = last;
    }
    embedding.means = means;
    for (Index k = 0; k < n_dims; ++k) {
      const bool is_gap = k >= n_dims - ssize(embedding.gaps);
      const double weight = is_gap ? 1 : std::sqrt(embedding.shares[slots[k]]);
      embedding.scales[k] = variances[k] > 0 ? weight / std::sqrt(variances[k]) : 0;
      embedding.limits[k] *= weight;
    }
  }

  MatrixView x_;
  const Samples& samples_;
  Positions groups_;
  double n_;
  std::span<const Index> categorical_;
  Vector sentinels_;
  ColumnSummaries summaries_;
  Team& team_;
};

}  // namespace

Indices read_codes(const MatrixView& x, Positions rows, std::int32_t column) {
  Indices codes(rows.size());
  for (Index j = 0; j < ssize(rows); ++j) {
    double code = 0;
    read_cells(x, rows[j], {&column, 1}, &code);
    require(std::isnan(code) || (code >= 0 && code < 0x1p24 && code == std::floor(code)),
            "categorical column ", column, " must hold whole codes from 0 to 2^24 - 1, but has ",
            code);
    codes[j] = std::isnan(code) ? -1 : static_cast<std::int32_t>(code);
  }
  return codes;
}

Indices common_levels(const Indices& codes) {
  Indices counts(std::ranges::max(codes) + 1);
  for (const Index code : codes) {
    if (code >= 0) ++counts[code];
  }
  Indices levels = up_to(ssize(counts));
  std::erase_if(levels, [&](Index code) { return counts[code] == 0; });
  if (ssize(levels) <= defaults::kFewLevels) return levels;
  const double least = std::max(defaults::kCommonLevel * static_cast<double>(codes.size()), 3.0);
  std::erase_if(levels, [&](Index code) { return counts[code] < least; });
  return levels;
}

std::vector<ViewPlan> plan_views(const MatrixView& x, const TrainingData& data,
                                 const FitSettings& settings, const Samples& samples, Team& team) {
  const Indices firsts = data.groups.empty() ? Indices() : first_related(x, data.groups, samples);
  const bool has_groups = !firsts.empty() && !are_few_sites(firsts, samples);
  const ViewPlanner planner(x, samples, has_groups ? data.groups : Positions(), settings.density,
                            team);
  const std::vector<Indices> views = data.layout.views();
  std::vector<ViewPlan> plans, others;
  std::vector<TableView> tables;
  for (const Index number : settings.pooled_views) {
    if (views.at(number).empty()) continue;
    const Indices columns = planner.varying(views[number]);
    if (planner.are_words(columns)) {
      plans.push_back(planner.sparse(number, columns, false));
      if (planner.may_be_amounts(plans.back().view.columns))
        others.push_back(planner.sparse(number, columns, true));
    } else {
      plans.push_back(planner.numbers(number, views[number]));
      if (!columns.empty()) tables.push_back({number, columns});
    }
  }

  Indices narrow;
  Index n_narrow = 0;
  for (const TableView& table : tables) {
    if (ssize(table.columns) > defaults::kNarrowView) continue;
    narrow.insert(narrow.end(), table.columns.begin(), table.columns.end());
    ++n_narrow;
  }
  std::ranges::sort(narrow);
  narrow.erase(std::unique(narrow.begin(), narrow.end()), narrow.end());
  if (n_narrow >= defaults::kManyViews) {
    others.push_back(planner.numbers(Members::kAllViews, narrow));
    others.back().is_extra = true;
  }
  const Index most_columns =
      std::min(defaults::kMostLearntColumns, (has_groups ? count_sets(firsts) : samples.size()) /
                                                 defaults::kGroupsPerLearntColumn);
  if (auto ranks = fit_ranks(x, samples, tables, most_columns, settings.density.categorical)) {
    const auto n_values =
        static_cast<double>(samples.size() * ssize(ranks->embedding->slots_of_dims()));
    others.push_back({std::move(*ranks), n_values, 0, true});
  }
  plans.insert(plans.end(), others.begin(), others.end());
  return plans;
}

}  // namespace lindep
