#include "fit/plan/members.hpp"

#include "fit/defaults.hpp"

namespace lindep {
namespace {

using Form = Embedding::Form;

// Scaling as words discards the rows' totals, and distorts measurements. This says why that may be
// wrong, or is empty.
std::string_view doubt_of_words(const ViewProfile& view, const Indices& columns) {
  if (ssize(columns) < defaults::kWideView) return "its columns are few for a vocabulary";
  if (view.totals_differ) return "the rows' totals differ between the classes";
  return "";
}

// Indicator columns make a table mostly zeros too. Measurements among them are nearly always
// filled, and outweigh the rest as no words do.
bool holds_measurements(const Profile& profile, const Indices& columns) {
  double balance = 0;
  for (const Index k : columns)
    balance += profile.columns[k].mass * (profile.fill(k) > defaults::kFullColumn ? 1 : -1);
  return balance > 0;
}

// Of the narrowest tables that the rows are enough for, and that most rows have together.
Reading ranks_of(const Part& part, const ViewProfiles& profiles, std::vector<Reading> tables) {
  const Index most_columns =
      std::min(defaults::kMostLearntColumns, part.related.n_observations / 2);
  std::ranges::stable_sort(tables, {}, [](const Reading& table) { return table.columns.size(); });
  Reading ranks{Members::kAllViews, Form::ranks, {}, {}, true, {}, up_to(part.profile.n_rows)};
  for (Reading& table : tables) {
    if (ssize(table.columns) > 2 * most_columns) break;
    std::erase_if(table.columns, [&](Index k) { return std::ranges::count(ranks.columns, k) > 0; });
    const Index width = ssize(ranks.columns) + ssize(table.columns);
    if (table.columns.empty() || width > most_columns) continue;
    Indices samples = ranks.samples;
    std::erase_if(
        samples, [&, &own = profiles.views.at(table.view)](Index j) { return !own.is_present[j]; });
    const bool costs_rows =
        !ranks.columns.empty() && 10 * samples.size() < 9 * ranks.samples.size();
    if (costs_rows || ssize(samples) < defaults::kRowsPerColumn * width) continue;
    ranks.view = ranks.columns.empty() ? table.view : Members::kAllViews;
    ranks.columns.insert(ranks.columns.end(), table.columns.begin(), table.columns.end());
    ranks.view_ends.push_back(static_cast<std::int32_t>(width));
    ranks.samples = std::move(samples);
  }
  return ranks;
}

Reading narrow_views_together(const std::vector<Reading>& tables) {
  Reading all{Members::kAllViews, Form::numbers, {}, {}, true};
  Index n_views = 0;
  for (const Reading& table : tables) {
    if (ssize(table.columns) > defaults::kNarrowView) continue;
    all.columns.insert(all.columns.end(), table.columns.begin(), table.columns.end());
    all.gaps.insert(all.gaps.end(), table.gaps.begin(), table.gaps.end());
    ++n_views;
  }
  if (n_views < defaults::kManyViews) all.columns.clear();
  sort_unique(all.columns);
  sort_unique(all.gaps);
  return all;
}

}  // namespace

MemberPlan::MemberPlan(const Part& part, const ViewProfiles& profiles) {
  const Profile& profile = part.profile;
  std::vector<Reading> tables, others;
  for (const auto& [v, view] : profiles.views) {
    const Indices columns = profile.varying(view.columns);
    if (const auto n = view.columns.size() - columns.size(); n > 0)
      notes.push_back({v, message(n, " of its columns are constant.")});
    const bool has_measurements = view.is_sparse && holds_measurements(profile, columns);
    if (view.is_sparse && !(has_measurements && ssize(columns) <= defaults::kWidestTable) &&
        rule("words")) {
      readings.push_back({v, Form::words, columns});
      notes.push_back(
          {v,
           "Read as words, since few of its cells are filled: square roots, in rows of length 1."});
      const std::string_view doubt =
          has_measurements ? "some columns are always filled" : doubt_of_words(view, columns);
      if (doubt.empty() || !rule("amounts")) continue;
      others.push_back({v, Form::amounts, columns});
      notes.push_back({v, message("Also read as amounts, since ", doubt, ".")});
      continue;
    }
    readings.push_back({v, Form::numbers, columns,
                        rule("indicators of gaps") ? view.informative_gaps : Indices()});
    notes.push_back(
        {v, "Read as a table: standardised numbers, and an indicator for each common level."});
    if (const auto n = readings.back().gaps.size(); n > 0)
      notes.push_back(
          {v, message("The gaps of ", n,
                      " columns get indicators, since they differ between the classes.")});
    if (!columns.empty()) tables.push_back(readings.back());
    if (columns.empty()) readings.back().columns = {view.columns.front()};  // All at the origin.
  }
  if (Reading all = narrow_views_together(tables);
      !all.columns.empty() && rule("narrow views as one")) {
    notes.push_back(
        {Note::kWholeFit, "The narrow views are also read as one, since each is weak alone."});
    others.push_back(std::move(all));
  }
  if (Reading ranks = ranks_of(part, profiles, tables);
      !ranks.columns.empty() && rule("Laplace kernel")) {
    notes.push_back({ranks.view, message(ranks.columns.size(),
                                         " columns are also read as ranks, since the rows are "
                                         "enough to learn a weight for each.")});
    others.push_back(std::move(ranks));
  }
  std::ranges::move(others, std::back_inserter(readings));

  const auto n_rows = static_cast<double>(profile.n_rows);
  for (const auto& [column, counts] : profiles.level_counts) {
    const bool are_few = ssize(counts) - std::ranges::count(counts, 0) <= defaults::kFewLevels;
    const double least = are_few ? 1 : std::max(defaults::kCommonLevel * n_rows, 3.0);
    NumberEmbedding::Categorical& own = levels[column];
    double n_rare = 0;
    for (std::int32_t code = 0; code < ssize(counts); ++code)
      counts[code] >= least ? own.codes.push_back(code) : void(n_rare += counts[code]);
    own.has_others = n_rare > 0;
    if (n_rare < defaults::kRareRowsForMember * n_rows || !rule("members for rare levels"))
      continue;
    const auto holder = std::ranges::find_if(profiles.views, [k = column](const auto& view) {
      return std::ranges::count(view.second.columns, k) > 0;
    });
    counted_columns.emplace_back(column, holder->first);
  }
}

}  // namespace lindep
