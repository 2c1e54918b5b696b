#include "fit/selection/speaks_for.hpp"

#include <limits>

#include "base/matrix.hpp"
#include "base/matrix_copy.hpp"
#include "numeric/simd.hpp"

namespace lindep {
namespace {

constexpr Index kMostLevels = 8;
constexpr Index kDenseBlock = 1024;  // So many columns' sums stay in the cache.

// Adds an item to a JSON list that is not yet closed.
void append(std::string& list, std::string_view item) {
  if (list.size() > 1) list += ',';
  list += item;
}

// The weighted means of some columns in each class, without their missing cells.
class ClassMeans {
 public:
  ClassMeans(const Samples& samples, Index n_columns)
      : samples_(samples),
        totals_(samples.class_totals()),
        n_columns_(n_columns),
        sums_(n_columns * samples.n_classes),
        missing_(sums_.size()) {}

  // A zero need not be added.
  void add(Index sample, Index column, double value) {
    const Index at = samples_.labels[sample] * n_columns_ + column;
    if (std::isnan(value)) {
      missing_[at] += samples_.weights[sample];
    } else {
      sums_[at] += samples_.weights[sample] * value;
    }
  }

  void add_row(Index sample, Values row) {
    const Index first = samples_.labels[sample] * n_columns_;
    vectorized([=, weight = samples_.weights[sample], sums = &sums_[first],
                missing = &missing_[first]]() LINDEP_INLINE {
      for (Index k = 0; k < ssize(row); ++k) {
        sums[k] += std::isnan(row[k]) ? 0 : weight * row[k];
        missing[k] += std::isnan(row[k]) ? weight : 0;
      }
    });
  }

  // The list of the classes that a column's high values favour, or its low ones if `sign` is -1.
  [[nodiscard]] std::string favoured(Index column, double sign) {
    const double rounding =
        static_cast<double>(samples_.size()) * std::numeric_limits<double>::epsilon();
    std::vector<std::pair<double, Index>>& means = ranked_;
    means.clear();
    double average = 0;
    for (Index l = 0; l < samples_.n_classes; ++l) {
      const Index at = l * n_columns_ + column;
      const double observed = totals_[l] - missing_[at];
      if (observed <= rounding * totals_[l]) continue;
      means.emplace_back(sign * sums_[at] / observed, l);
      average += means.back().first;
    }
    average /= static_cast<double>(std::max<Index>(ssize(means), 1));
    if (!std::isfinite(average)) return "[]";
    double best = average;
    for (const auto& own : means) best = std::max(best, own.first);
    const double least = std::max((best - average) / 2, rounding * std::abs(average));
    std::erase_if(means, [&](auto own) { return !(own.first - average > least); });
    std::ranges::sort(means, {}, [](auto own) { return std::pair(-own.first, own.second); });
    std::string list = "[";
    for (const auto& own : means) append(list, std::to_string(own.second));
    return list + ']';
  }

 private:
  const Samples& samples_;
  Vector totals_;
  Index n_columns_;
  std::vector<std::pair<double, Index>> ranked_;  // Scratch space.
  Vector sums_, missing_;                         // Classes by columns.
};

std::vector<std::string> as_numbers(const MatrixView& x, const Samples& samples, Team& team) {
  Indices sample_of(x.rows, -1);
  scatter(up_to(samples.size()), samples.rows, sample_of);
  std::vector<std::string> lists(x.columns);
  const auto describe = [&](Index begin, Index end, int /*worker*/) {
    ClassMeans means(samples, end - begin);
    if (is_dense(x)) {
      Vector row(end - begin);
      for (Index j = 0; j < samples.size(); ++j) {
        read_row(x, samples.rows[j], begin, row);
        means.add_row(j, row);
      }
    } else {
      for_each_nonzero(x, [&](Index row, Index k, double value) {
        if (sample_of[row] >= 0) means.add(sample_of[row], k, value);
      });
    }
    for (Index k = 0; k < end - begin; ++k)
      lists[begin + k] = '[' + means.favoured(k, 1) + ',' + means.favoured(k, -1) + ']';
  };
  team.run_blocks(x.columns, is_dense(x) ? kDenseBlock : x.columns,
                  static_cast<double>(x.rows) * static_cast<double>(x.columns), describe);
  return lists;
}

// `x` is stored by rows.
std::string as_levels(const MatrixView& x, std::int32_t column, Index n_levels,
                      const Samples& samples) {
  ClassMeans shares(samples, n_levels);
  for (Index j = 0; j < samples.size(); ++j) {
    double code = 0;
    read_cells(x, samples.rows[j], {&column, 1}, &code);
    for (Index level = 0; level < n_levels; ++level)
      shares.add(j, level, std::isnan(code) ? code : code == static_cast<double>(level) ? 1 : 0);
  }
  std::string list = "[";
  for (Index level = 0; level < n_levels; ++level) append(list, shares.favoured(level, 1));
  return list + ']';
}

}  // namespace

std::string speaks_for(const Part& part, Positions places, Team& team) {
  const TrainingData& data = part.data;
  if (places.empty()) return "[]";
  std::vector<std::string> lists = as_numbers(data.x, data.samples, team);
  Arena arena;
  const MatrixView x = data.categorical.empty() ? data.x : by_rows(data.x, arena);
  for (const Index k : data.categorical) {
    const Levels& levels = data.layout.names.levels;
    const auto named = levels.find(data.layout.columns[k]);
    const Index n_levels = named == levels.end() ? 0 : std::min(ssize(named->second), kMostLevels);
    lists[k] = as_levels(x, static_cast<std::int32_t>(k), n_levels, data.samples);
  }
  std::string all = "[";
  for (Index k = 0; k < ssize(lists); ++k)
    append(all, '[' + std::to_string(places[k]) + ',' + lists[k] + ']');
  return R"({"dict":)" + all + "]}";
}

}  // namespace lindep
