#include "fit/selection/cut.hpp"

#include <cmath>

#include "fit/defaults.hpp"

namespace lindep {
namespace {

struct Sum {
  double signal = 0, variance = 0;

  Sum operator+(Sum other) const { return {signal + other.signal, variance + other.variance}; }
  [[nodiscard]] double ratio() const { return variance > 0 ? square(signal) / variance : 0; }

  /// Whether it is worth dropping what `all` has besides.
  [[nodiscard]] bool beats(Sum all, double freedom) const {
    const Sum tolerated{0, defaults::kToleratedColumns * freedom};
    return (*this + tolerated).ratio() > defaults::kGainOfCut * (all + tolerated).ratio();
  }
};

}  // namespace

bool Cut::may_pay(const Samples& samples, Index n_columns) {
  Vector sizes(samples.n_classes);
  for (const Index label : samples.labels) ++sizes[label];
  std::erase(sizes, 0);
  const auto n = static_cast<double>(n_columns);
  // With twenty rows of every class for each column, a cut would take a model that is near chance.
  return n > (defaults::kGainOfCut - 1) * defaults::kToleratedColumns &&
         20 * n > std::ranges::min(sizes);
}

Cut::Cut(const Statistics& statistics, double freedom, const std::vector<Indices>& views)
    : freedom_(freedom), family_of_(statistics.size(), -1) {
  std::vector<Indices> sets(1);  // The first is for the narrow views.
  for (const Indices& view : views) {
    const bool is_wide = ssize(view) >= defaults::kWideView;
    Indices& set = is_wide ? sets.emplace_back() : sets.front();
    for (const Index k : view)
      family_of_[k] = is_wide ? static_cast<std::int32_t>(sets.size() - 1) : 0;
    set.insert(set.end(), view.begin(), view.end());
  }

  std::vector<Sum> sums;
  std::vector<bool> is_at_chance;
  for (Indices& columns : sets) {
    std::vector<float> locations, spreads;
    for (const Index k : columns) {
      if (std::isnan(statistics[k].location)) continue;
      locations.push_back(statistics[k].location);
      spreads.push_back(statistics[k].spread);
    }
    const Index n_all = ssize(columns);
    Family& family = families_.emplace_back(
        Family{std::move(columns), {locations, freedom}, {spreads, freedom}, n_all});
    Sum all, best;
    Index n_best = 0;
    for (Index n = 1; const Strength& own : ranked(statistics, family.columns, ssize(locations))) {
      all = all + Sum{own.signal, own.statistic};
      if (all.ratio() > best.ratio()) std::tie(best, n_best) = std::pair(all, n);
      ++n;
    }
    const bool is_cut = best.beats(all, freedom) && rule("cut");
    if (is_cut) family.n_kept = n_best;
    sums.push_back(is_cut ? best : all);
    is_at_chance.push_back(n_all >= defaults::kWideView &&
                           sums.back().signal < defaults::kShareAtChance * sums.back().variance);
  }

  Sum useful;
  for (Index f = 0; f < ssize(sums); ++f) useful = useful + (is_at_chance[f] ? Sum{} : sums[f]);
  for (Index f = 0; f < ssize(sums); ++f) {
    if (is_at_chance[f] && useful.ratio() > defaults::kGainOfCut * (useful + sums[f]).ratio() &&
        rule("drop views at chance"))
      families_[f].n_kept = 0;
  }
}

bool Cut::drops_any() const {
  return std::ranges::any_of(families_,
                             [](const Family& f) { return f.n_kept < ssize(f.columns); });
}

Cut::Strength Cut::strength(const Statistics& statistics, Index column) const {
  const auto [location, spread, gaps, tied] = statistics[column];
  const auto k = static_cast<std::int32_t>(column);
  if (std::isnan(location)) return {0, 0, k};
  const Family& family = families_[family_of_[k]];
  const auto of_location = static_cast<float>(family.location.signal(location));
  const auto of_spread = static_cast<float>(family.spread.signal(spread));
  // A column whose classes differ in location also differs in the size of its scores.
  return of_spread > of_location && spread > location && rule("screen by spread")
             ? Strength{of_spread, spread, k}
             : Strength{of_location, location, k};
}

std::vector<Cut::Strength> Cut::ranked(const Statistics& statistics, Positions columns,
                                       Index count) const {
  std::vector<Strength> all(columns.size());
  std::ranges::transform(columns, all.begin(), [&](Index k) { return strength(statistics, k); });
  const auto precedes = [](const Strength& a, const Strength& b) {
    return a.signal != b.signal ? a.signal > b.signal : a.column < b.column;
  };
  if (count == 0) return {};
  if (count < ssize(all)) {
    std::nth_element(all.begin(), all.begin() + count - 1, all.end(), precedes);
    const float least = all[count - 1].signal;
    const auto ties = std::partition(all.begin() + count, all.end(), [&](const Strength& own) {
      return least > 0 && own.signal == least;
    });
    all.erase(ties, all.end());
  }
  std::ranges::sort(all, precedes);
  return all;
}

Indices Cut::kept(const Statistics& statistics) const {
  Indices columns = up_to(ssize(statistics));
  if (!drops_any()) return columns;
  std::erase_if(columns, [&](Index k) { return family_of_[k] >= 0; });
  for (const Family& family : families_) {
    for (const Strength& own : ranked(statistics, family.columns, family.n_kept))
      columns.push_back(own.column);
  }
  std::ranges::sort(columns);
  return columns;
}

void Cut::add_informative_gaps(const Statistics& statistics, Indices& columns) const {
  const auto strength = [&](Index k) { return std::sqrt(statistics[k].gaps); };
  const double by_chance = std::sqrt(chance_level(freedom_, ssize(statistics)));
  for (const Family& family : families_) {
    Indices gappy = family.columns;
    std::erase_if(gappy, [&](Index k) { return !(strength(k) > 0); });
    std::ranges::stable_sort(gappy, std::greater(), strength);
    const Index middle = ssize(family.columns) / 2;
    const double usual = middle < ssize(gappy) ? strength(gappy[middle]) : 0;
    const double least = by_chance + std::max(usual - std::sqrt(freedom_), 0.0);
    for (Index i = 0; i < std::min(ssize(gappy), defaults::kMostGapsKept); ++i) {
      if (strength(gappy[i]) > least) columns.push_back(gappy[i]);
    }
  }
  sort_unique(columns);
}

Indices Cut::leading(const Statistics& statistics, Index count) const {
  const std::vector<Strength> best = ranked(statistics, up_to(ssize(family_of_)), count);
  Indices columns(best.size());
  std::ranges::transform(best, columns.begin(), &Strength::column);
  return columns;
}

bool Cut::is_of_spread(const Statistics& statistics, Index column) const {
  return strength(statistics, column).statistic > statistics[column].location;
}

double Cut::reliability(const Statistics& statistics, Positions columns) const {
  double signal = 0;
  double shown = 0;
  for (const Index k : columns) {
    const Strength own = strength(statistics, k);
    signal += own.signal;
    shown += std::max(own.statistic - freedom_, 0.0);
  }
  return shown > 0 ? signal / shown : 1;
}

}  // namespace lindep
