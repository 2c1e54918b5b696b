#include "fit/selection/selection.hpp"

#include "fit/defaults.hpp"
#include "fit/related_rows.hpp"
#include "fit/selection/signature.hpp"
#include "fit/votes/sparse_views.hpp"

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

// A few runs of columns, which are cheap to read from a stored array.
Indices some_columns(const MatrixView& x) {
  constexpr Index kRuns = 8;
  const Index width = std::clamp<Index>((Index{1} << 19U) / x.rows, 2, 32);
  if (x.columns <= kRuns * width) return up_to(x.columns);
  Indices columns;
  for (Index i = 0; i < kRuns * width; ++i)
    columns.push_back(static_cast<std::int32_t>(i / width * x.columns / kRuns + i % width));
  return columns;
}

}  // namespace

ColumnSelection::ColumnSelection(const TrainingData& data, const FitSettings& settings,
                                 std::span<const Split> asked, Team& team)
    : data_(data), settings_(settings) {
  const Index n_columns = data.x.columns;
  const std::optional<Index> most = settings.max_features;
  require(most.value_or(1) >= 1, "max_features must be at least 1, but is ", most.value_or(1));
  // A shrinkage of zero is the paper's model, which has every feature and no calibration.
  const bool is_paper = settings.density.shrinkage == 0.0;
  const bool selects = most ? *most < n_columns : Cut::applies(data.layout) && !is_paper;
  const bool leaves_out_rows = settings.method == Method::features && !is_paper;
  // Even tenfold copies leave enough sets in a very tall table.
  const bool is_very_tall =
      data.groups.empty() &&
      data.samples.size() > 10 * defaults::kSetsPerWeight * n_columns * data.samples.n_classes;
  if (selects || (leaves_out_rows && !is_very_tall)) find_related_rows();
  if (selects) select(asked, team);
  if (parts_.empty()) {
    parts_.push_back({data, settings});
    if (data.store != nullptr && n_columns > 0) parts_[0].data.x = take(up_to(n_columns));
  }
  const Index n_sets = count_sets(firsts_);
  const bool are_related = leaves_out_rows && n_sets > 0 &&
                           static_cast<double>(n_sets) <
                               defaults::kUnrelatedShare * static_cast<double>(data.samples.size());
  if (are_related && folds_.empty() &&
      n_sets < defaults::kSetsPerWeight * kept().data.x.columns * data.samples.n_classes)
    set_folds(asked);
  if (!may_vote(settings)) return;
  const std::vector<bool> sparse_views = find_sparse_views(kept().data);
  for (Part& part : parts_) {
    part.settings.sparse_views = sparse_views;
    if (are_related)
      part.data.splits = deal_folds(firsts_, data.samples, defaults::kSelectionFolds);
  }
}

void ColumnSelection::find_related_rows() {
  if (data_.store == nullptr) validate_structure(data_.x);
  const bool is_sparse = data_.store == nullptr && !is_dense(data_.x);
  const Arena::Scope scope(arena_);
  const MatrixView x = is_sparse ? by_rows(data_.x, arena_) : take(some_columns(data_.x));
  // Rows that are nearly empty in these columns would match by chance.
  const Index least_cells = std::min(defaults::kCellsOfCopy, x.columns / 4);
  firsts_ = first_related(x, data_.groups, data_.samples, least_cells);
  has_few_sites_ = are_few_sites(firsts_, data_.samples);
  units_.resize(data_.x.rows);
  scatter(has_few_sites_ ? first_related(x, {}, data_.samples, least_cells) : firsts_,
          data_.samples.rows, units_);
}

void ColumnSelection::select(std::span<const Split> asked, Team& team) {
  require_memory(64 * static_cast<double>(data_.x.columns), "Ranking the features", "Use fewer.");
  const std::vector<Statistics> statistics = measure({&data_.samples, 1}, team);
  const Cut cut(statistics[0], degrees_of_freedom(data_.samples), data_.layout);
  if (!settings_.max_features && !cut.drops_any()) return;
  add_parts(cut, statistics, {&data_.samples, 1}, team);
  if (!has_few_sites_ && cut.reliability(statistics[0], kept_columns_) > defaults::kReliableChoice)
    return;
  set_folds(asked);
  std::vector<Samples> sets;
  sets.reserve(folds_.size());
  for (const Split& fold : folds_) sets.push_back(data_.samples.in_rows(fold.train));
  if (!sets.empty()) add_parts(cut, measure(sets, team), sets, team);
}

void ColumnSelection::set_folds(std::span<const Split> asked) {
  folds_.assign(asked.begin(), asked.end());
  if (asked.empty()) folds_ = deal_folds(firsts_, data_.samples, defaults::kSelectionFolds);
  std::erase_if(folds_, [&](const Split& fold) {
    return !data_.samples.in_rows(fold.train).has_two_classes();
  });
}

std::vector<Statistics> ColumnSelection::measure(std::span<const Samples> sets, Team& team) {
  team.announce("select", 0);
  std::vector<MeasuredRows> screens;
  for (const Samples& samples : sets) screens.push_back({samples, units_});
  std::vector<Statistics> all;
  if (data_.store != nullptr) all = data_.store->measure(screens, team);
  for (Index s = ssize(all); s < ssize(sets); ++s)
    lindep::measure(data_.x, screens[s], all.emplace_back(data_.x.columns).data(), team);
  refuse_infinity(all.front(), data_.layout);

  const Indices categorical(settings_.density.categorical.begin(),
                            settings_.density.categorical.end());
  if (categorical.empty()) return all;
  const Arena::Scope scope(arena_);
  const MatrixView codes = take(categorical);
  Statistics of_levels(categorical.size());
  for (Index s = 0; s < ssize(sets); ++s) {
    measure_levels(codes, screens[s], of_levels.data(), team);
    scatter(of_levels, categorical, all[s]);
  }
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

    if (!most && settings_.method == Method::members) cut.add_telling_gaps(own, columns);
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
        const Telling telling = std::ranges::binary_search(categorical, wanted[s][c])
                                    ? Telling::levels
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
  parts_.push_back(with_columns({data_, settings_}, x, columns));
}

Part with_columns(Part part, const MatrixView& x, Positions columns) {
  auto& [data, settings] = part;
  const Index n_before = std::exchange(data.x, x).columns;
  data.layout.columns = data.layout.columns.empty() ? Indices(columns.begin(), columns.end())
                                                    : gather(data.layout.columns, columns);
  DensityOptions& density = settings.density;
  for (Index& column : density.categorical) column = place_of(column, columns);
  std::erase(density.categorical, -1);
  const Index n_classes = data.samples.n_classes;
  if (density.bandwidth != Bandwidth::given) return part;
  const Vector given = std::exchange(density.given_bandwidths, {});
  require(ssize(given) == n_classes * n_before,
          "bandwidth must have one value per class and feature");
  for (Index l = 0; l < n_classes; ++l) {
    for (const Index k : columns) density.given_bandwidths.push_back(given[l * n_before + k]);
  }
  return part;
}

}  // namespace lindep
