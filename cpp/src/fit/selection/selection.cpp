#include "fit/selection/selection.hpp"

#include "base/matrix_copy.hpp"
#include "base/memory.hpp"
#include "fit/defaults.hpp"
#include "fit/selection/errors.hpp"
#include "fit/selection/signature.hpp"
#include "fit/selection/sparse_views.hpp"

namespace lindep {

RelatedRows find_related_rows(const TrainingData& data) {
  if (data.store == nullptr) return {data.x, data.groups, data.samples};
  const Index n = data.x.columns;
  const Index width = std::clamp<Index>((Index{1} << 19U) / data.x.rows, 2, 32);
  Indices columns;
  for (Index i = 0; i < 8 * width; ++i)
    columns.push_back(static_cast<std::int32_t>(i / width * n / 8 + i % width));
  if (n <= 8 * width) columns = up_to(n);
  return {data.store->take(columns), data.groups, data.samples};
}

ColumnSelection::ColumnSelection(const Part& offered, std::span<const Split> asked, Team& team)
    : offered_(offered), data_(offered.data) {
  const std::optional<Index> most = offered.settings.max_features;
  require(most.value_or(1) >= 1, "max_features must be at least 1, but is ", most.value_or(1));
  // A shrinkage of zero is the paper's model, which has every feature.
  const auto* lfdm = offered.settings.as<FeatureSettings>();
  const bool is_paper = lfdm != nullptr && lfdm->density.shrinkage == 0.0;
  if (most ? *most < data_.x.columns : !is_paper && Cut::may_pay(data_.samples, data_.x.columns)) {
    const auto views = most ? data_.layout.disjoint_views() : views_to_screen(offered, team);
    for (const Indices& view : views) screened_.insert(screened_.end(), view.begin(), view.end());
    if (!std::ranges::is_sorted(screened_)) std::ranges::sort(screened_);
    if (most || Cut::may_pay(data_.samples, ssize(screened_))) {
      select(views, asked, team);
      return;
    }
  }
  parts_.push_back(offered);
  if (data_.store != nullptr) parts_[0].data.x = take(up_to(data_.x.columns));
  if (offered.profile.n_rows == 0) parts_[0].take_profile(team);
}

void ColumnSelection::select(const std::vector<Indices>& views, std::span<const Split> asked,
                             Team& team) {
  require_memory(64 * static_cast<double>(data_.x.columns), "Ranking the features", "Use fewer.");
  const std::vector<Statistics> statistics = measure({&data_.samples, 1}, team);
  const Cut cut(statistics[0], degrees_of_freedom(data_.samples), views);
  const auto keep = [&] {
    parts_.clear();
    Indices columns = add_parts(cut, statistics, {&data_.samples, 1}, team);
    const bool is_whole = ssize(columns) == data_.x.columns && offered_.profile.n_rows > 0;
    if (is_whole) parts_[0].profile = offered_.profile;
    if (!is_whole) parts_[0].take_profile(team);
    return columns;
  };
  Indices columns = keep();
  const bool is_reliable = !offered_.related.are_crossed &&
                           cut.reliability(statistics[0], columns) > defaults::kReliableChoice;
  if (offered_.settings.as<MemberSettings>() != nullptr && !offered_.settings.max_features &&
      cut.drops_any() && rule("second screen"))
    screen_against_errors(columns, team);
  if (!cancelling_.empty()) columns = keep();
  Part& kept = parts_[0];
  kept.profile.evidence = gather(statistics[0], columns);
  if (ssize(columns) == data_.x.columns || is_reliable || !rule("selection folds")) return;
  // Rows that are equal in the kept columns differ in those that a fold may choose.
  Indices leading = cut.leading(statistics[0], 2 * defaults::kWideView);
  std::ranges::sort(leading);
  const Profile shuffling(take(leading), kept.data.samples, team);
  folds_ = kept.folds(asked);
  std::vector<Samples> sets;
  sets.reserve(folds_.size());
  for (const Split& fold : folds_) sets.push_back(kept.data.samples.in_rows(fold.train));
  if (!sets.empty()) add_parts(cut, measure(sets, team), sets, team);
}

// It sees only differences within the classes, so the folds need not repeat it.
void ColumnSelection::screen_against_errors(const Indices& columns, Team& team) {
  const Samples ends =
      split_by_error(kept(), std::max<Index>(defaults::kSampledCells / ssize(screened_), 128));
  const Statistics statistics = measure({&ends, 1}, team).front();
  const auto strength = [&](Index k) { return statistics[k].location; };
  cancelling_ = without(up_to(data_.x.columns), columns);
  std::erase_if(cancelling_, [&, least = chance_level(1, ssize(screened_))](Index k) {
    return !(strength(k) > least);
  });
  std::ranges::sort(cancelling_, std::greater(), strength);
  const auto most = std::max<std::size_t>(columns.size(), defaults::kToleratedColumns);
  if (cancelling_.size() <= most) return;
  std::erase_if(cancelling_, [&, least = strength(cancelling_[most - 1])](Index k) {
    return strength(k) < least;
  });
}

std::vector<Statistics> ColumnSelection::measure(std::span<const Samples> sets, Team& team) {
  team.announce("select", 0);
  std::vector<MeasuredRows> screens;
  for (const Samples& samples : sets) screens.push_back({samples, offered_.related.observations});
  std::vector<Statistics> all;
  if (data_.store != nullptr) all = data_.store->measure(screens, team);
  const Arena::Scope scope(arena_);
  const MatrixView x = ssize(screened_) == data_.x.columns ? data_.x : take(screened_);
  for (Index s = ssize(all); s < ssize(sets); ++s) {
    Statistics some(x.columns);
    lindep::measure(x, screens[s], some.data(), team);
    scatter(some, screened_, all.emplace_back(data_.x.columns, Statistic{NAN, NAN}));
  }
  for (Index k = 0; k < data_.x.columns; ++k) {
    if (!std::isinf(all[0][k].location)) continue;
    if (data_.store == nullptr) validate(data_.x);  // That can name the row.
    require(false, "X contains infinity in column ", data_.layout.columns[k]);
  }

  if (data_.categorical.empty()) return all;
  const MatrixView codes = take(data_.categorical);
  Statistics of_levels(data_.categorical.size());
  for (Index s = 0; s < ssize(sets); ++s) {
    measure_levels(codes, screens[s], of_levels.data(), team);
    scatter(of_levels, data_.categorical, all[s]);
  }
  return all;
}

MatrixView ColumnSelection::take(Positions columns) {
  if (data_.store == nullptr && ssize(columns) == data_.x.columns) return by_rows(data_.x, arena_);
  if (data_.store != nullptr || is_dense(data_.x)) {
    require_memory(static_cast<double>(2 * sizeof(double) * data_.x.rows * columns.size()),
                   message("Reading the ", columns.size(), " features that are kept"),
                   "Set max_features to keep fewer.");
  }
  return data_.store != nullptr ? data_.store->take(columns)
                                : take_columns(data_.x, columns, arena_);
}

Indices ColumnSelection::add_parts(const Cut& cut, std::span<const Statistics> statistics,
                                   std::span<const Samples> sets, Team& team) {
  const std::optional<Index> most = offered_.settings.max_features;
  std::vector<Indices> wanted;
  Indices all;
  for (const Statistics& own : statistics) {
    Indices& columns = wanted.emplace_back(
        most ? cut.leading(own, std::max(*most, defaults::kSignatureCandidates)) : cut.kept(own));
    if (!most && offered_.settings.as<MemberSettings>() != nullptr) {
      columns.insert(columns.end(), cancelling_.begin(), cancelling_.end());
      cut.add_informative_gaps(own, columns);
    }
    all.insert(all.end(), columns.begin(), columns.end());
  }
  sort_unique(all);
  const MatrixView x = take(all);

  Indices picked;
  for (Index s = 0; s < ssize(sets); ++s) {
    picked =
        wanted[s].size() == all.size() && !most ? up_to(ssize(all)) : indices_among(wanted[s], all);
    if (most) {
      std::vector<Candidate> candidates;
      for (Index c = 0; const std::int32_t k : wanted[s]) {
        const Effect effect = index_of(k, data_.categorical) >= 0  ? Effect::levels
                              : cut.is_of_spread(statistics[s], k) ? Effect::spread
                                                                   : Effect::location;
        candidates.push_back({picked[c++], effect});
      }
      picked = pick_signature(x, candidates, sets[s], *most, team);
    }
    parts_.push_back(offered_.with_columns(
        picked.size() == all.size() ? x : take_columns(x, picked, arena_), gather(all, picked)));
  }
  return gather(all, picked);
}

}  // namespace lindep
