#include "fit/plan/members.hpp"

#include "fit/defaults.hpp"

namespace lindep {
namespace {

using Form = Embedding::Form;

// Of the narrowest tables that the rows are enough for, and that most rows have together.
Reading ranks_of(const Part& part, const ViewProfiles& profiles, std::vector<Reading> tables) {
  const Index most_columns =
      std::min(defaults::kMostLearntColumns, part.related.n_observations / 2);
  std::ranges::stable_sort(tables, {}, [](const Reading& table) { return table.columns.size(); });
  Reading ranks{Members::kAllViews, Form::ranks, {}, {}, true};
  ranks.samples = up_to(part.profile.n_rows);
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

// Beside measurements or levels, sparse columns are more likely a table's indicators than a
// vocabulary, unless they outnumber the rows. Scaling rows to one length would drown indicators.
void MemberPlan::read_view(const Part& part, Index v, const ViewProfile& view,
                           std::vector<Reading>& others) {
  const Index n_rows = part.profile.n_rows;
  Indices table = part.profile.varying(view.columns);
  if (const Index n = ssize(view.columns) - ssize(table); n > 0)
    notes.push_back({v, message("It has ", counted(n, "constant column"), ".")});
  const Index n_sparse = ssize(view.sparse);
  const bool votes = n_sparse >= defaults::kWideView && rule("votes as members");
  if (votes) {
    voting.push_back({static_cast<std::int32_t>(v), view.sparse});
    notes.push_back({v, message(n_sparse, " columns vote, since few of their cells are filled.")});
  }
  const bool is_vocabulary =
      n_sparse > std::clamp(n_rows, defaults::kWideView, defaults::kWidestTable);
  const bool are_words =
      (is_vocabulary || (n_sparse > 0 && n_sparse == ssize(table))) && rule("words");
  if (are_words) {
    Indices words = table;
    std::erase_if(words, [&](Index k) { return index_of(k, part.data.categorical) >= 0; });
    notes.push_back({v, "Read as words: square roots, in rows of length 1."});
    // That scaling discards the rows' totals.
    if ((!votes || view.totals_differ) && rule("amounts")) {
      others.push_back({v, Form::amounts, words, {}, true});
      notes.push_back(
          {v, votes ? "Also as amounts, since the rows' totals differ between the classes."
                    : "Also as amounts, since they are few for a vocabulary."});
    }
    readings.push_back(
        {.view = v, .form = Form::words, .columns = std::move(words), .has_votes = votes});
    table = without(table, view.sparse);
    if (table.empty() || !rule("table among words")) return;
  }

  Reading& numbers =
      (are_words ? others : readings).emplace_back(Reading{v, Form::numbers, table, {}, are_words});
  notes.push_back(
      {v, are_words
              ? message("Also read as a table: ", counted(ssize(table), "column"),
                        ", always filled or with levels.")
              : "Read as a table: standardised numbers, and an indicator for each common level."});
  if (rule("indicators of gaps")) numbers.gaps = view.informative_gaps;
  if (!numbers.gaps.empty())
    notes.push_back({v, message("The gaps of ", counted(ssize(numbers.gaps), "column"),
                                " get indicators, since they differ between the classes.")});
  const Index n_numbers = ssize(table) - ssize(indices_among(table, part.data.categorical));
  numbers.is_sharpened = n_numbers > std::max(n_rows, 2 * defaults::kSharpColumns) &&
                         part.related.n_observations >= defaults::kRowsToRank &&
                         rule("sharp kernel");
  if (table.empty()) numbers.columns = {view.columns.front()};  // All at the origin.
  if (numbers.is_sharpened) {
    notes.push_back(
        {v,
         "The strongest columns also get a kernel of their own, since the columns are so many."});
  } else if (!view.leaders.empty() && rule("leading columns")) {
    others.push_back({.view = v, .form = Form::numbers, .columns = view.leaders, .is_extra = true});
    notes.push_back({v, message("Also read apart: ", counted(ssize(view.leaders), "column"),
                                ", far stronger than the rest.")});
  }
}

MemberPlan::MemberPlan(const Part& part, const ViewProfiles& profiles) {
  const Profile& profile = part.profile;
  std::vector<Reading> tables, others;
  for (const auto& [v, view] : profiles.views) read_view(part, v, view, others);
  for (const auto* some : {&readings, &others}) {
    std::ranges::copy_if(*some, std::back_inserter(tables), [&](const Reading& reading) {
      return reading.form == Form::numbers && profile.columns[reading.columns.front()].varies();
    });
  }
  if (Reading all = narrow_views_together(tables);
      !all.columns.empty() && rule("narrow views as one")) {
    notes.push_back(
        {Note::kWholeFit, "The narrow views are also read as one, since each is weak alone."});
    others.push_back(std::move(all));
  }
  if (Reading ranks = ranks_of(part, profiles, tables);
      !ranks.columns.empty() && rule("Laplace kernel")) {
    notes.push_back(
        {ranks.view, message("Also read as ranks: ", counted(ssize(ranks.columns), "column"),
                             ", since the rows are enough to learn a weight for each.")});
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
