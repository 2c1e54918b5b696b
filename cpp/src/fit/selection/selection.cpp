#include "fit/selection/selection.hpp"

#include "fit/defaults.hpp"
#include "fit/members/hold_outs.hpp"
#include "fit/selection/signature.hpp"

namespace lindep {
namespace {

void refuse_infinity(const Statistics& statistics, const Layout& layout) {
  const auto found =
      std::ranges::find_if(statistics, [](Statistic own) { return std::isinf(own.place); });
  if (found != statistics.end())
    require(false, "X contains infinity in column ", layout.columns[found - statistics.begin()]);
}

Indices places_in(Indices columns, Positions all) {
  for (std::int32_t& column : columns) column = place_of(column, all);
  return columns;
}

}  // namespace

ColumnSelection::ColumnSelection(const TrainingData& data, const FitSettings& settings,
                                 std::span<const Split> asked, Team& team)
    : data_(data), settings_(settings) {
  const Index n_columns = data.x.columns;
  const std::optional<Index> most = settings.max_features;
  require(most.value_or(1) >= 1, "max_features must be at least 1, but is ", most.value_or(1));
  // A shrinkage of zero is the paper's model, which has every feature.
  const bool selects =
      most ? *most < n_columns : Cut::applies(data.layout) && settings.density.shrinkage != 0.0;
  if (selects) {
    if (data.store == nullptr) validate_structure(data.x);
    require_memory(64 * static_cast<double>(n_columns), "Ranking the features", "Use fewer.");
    const std::vector<Statistics> statistics = measure({&data.samples, 1}, team);
    refuse_infinity(statistics[0], data.layout);
    const Cut cut(statistics[0], degrees_of_freedom(data.samples), data.layout,
                  settings.density.categorical);
    if (most || cut.drops_any()) {
      add_parts(cut, statistics, {&data.samples, 1}, team);
      if (cut.reliability(statistics[0], kept_columns_) > defaults::kReliableChoice) return;
      folds_.assign(asked.begin(), asked.end());
      if (asked.empty())
        folds_ = deal_folds(kept().data.x, data.samples, data.groups, defaults::kSelectionFolds);
      std::erase_if(folds_, [&](const Split& fold) {
        return !data.samples.in_rows(fold.train).has_two_classes();
      });
      std::vector<Samples> sets;
      sets.reserve(folds_.size());
      for (const Split& fold : folds_) sets.push_back(data.samples.in_rows(fold.train));
      if (!sets.empty()) add_parts(cut, measure(sets, team), sets, team);
      return;
    }
  }
  parts_.push_back({data, settings});
  if (data.store != nullptr && n_columns > 0) parts_[0].data.x = take(up_to(n_columns));
}

std::vector<Statistics> ColumnSelection::measure(std::span<const Samples> sets, Team& team) const {
  team.announce("select", 0);
  std::vector<MeasuredRows> screens;
  for (const Samples& samples : sets) screens.push_back({samples, data_.groups});
  if (data_.store != nullptr) return data_.store->measure(screens, team);
  std::vector<Statistics> all(sets.size(), Statistics(data_.x.columns));
  for (Index s = 0; s < ssize(sets); ++s) lindep::measure(data_.x, screens[s], all[s].data(), team);
  return all;
}

MatrixView ColumnSelection::take(Positions columns) {
  if (data_.store != nullptr || is_dense(data_.x)) {
    require_memory(static_cast<double>(2 * sizeof(double) * data_.x.rows * columns.size()),
                   message("Reading the ", columns.size(), " features that are kept"),
                   "Set max_features to keep fewer.");
  }
  return data_.store != nullptr ? data_.store->take(columns)
                                : take_columns(data_.x, columns, arena_);
}

void ColumnSelection::add_parts(const Cut& cut, std::span<const Statistics> statistics,
                                std::span<const Samples> sets, Team& team) {
  const std::optional<Index> most = settings_.max_features;
  const auto& categorical = settings_.density.categorical;
  std::vector<Indices> wanted;
  Indices all;
  for (const Statistics& own : statistics) {
    Indices& columns = wanted.emplace_back(
        most ? cut.leading(own, std::max(*most, defaults::kSignatureCandidates)) : cut.kept(own));
    if (most) columns.insert(columns.begin(), categorical.begin(), categorical.end());
    all.insert(all.end(), columns.begin(), columns.end());
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  const MatrixView x = take(all);

  for (Index s = 0; s < ssize(sets); ++s) {
    Indices places = places_in(wanted[s], all);
    if (most) {
      std::vector<Candidate> candidates;
      for (Index c = 0; c < ssize(places); ++c) {
        const Telling telling = c < ssize(categorical)                          ? Telling::levels
                                : cut.is_of_spread(statistics[s], wanted[s][c]) ? Telling::spread
                                                                                : Telling::place;
        candidates.push_back({places[c], telling});
      }
      places = pick_signature(x, candidates, sets[s], *most, team);
    }
    add_part(places.size() == all.size() ? x : take_columns(x, places, arena_),
             gather(all, places));
  }
}

void ColumnSelection::add_part(const MatrixView& x, Positions columns) {
  if (parts_.empty()) kept_columns_.assign(columns.begin(), columns.end());
  auto& [data, settings] = parts_.emplace_back(Part{data_, settings_});
  data.x = x;
  data.layout.columns = gather(data_.layout.columns, columns);
  DensityOptions& density = settings.density;
  for (Index& column : density.categorical) column = place_of(column, columns);
  std::erase(density.categorical, -1);
  const Index n_classes = data.samples.n_classes;
  if (density.bandwidth != Bandwidth::given) return;
  const Vector given = std::exchange(density.given_bandwidths, {});
  require(ssize(given) == n_classes * data_.x.columns,
          "bandwidth must have one value per class and feature");
  for (Index l = 0; l < n_classes; ++l) {
    for (const Index k : columns)
      density.given_bandwidths.push_back(given[l * data_.x.columns + k]);
  }
}

}  // namespace lindep
