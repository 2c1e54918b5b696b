#include "fit/selection/sparse_views.hpp"

#include "base/matrix_copy.hpp"
#include "fit/defaults.hpp"
#include "fit/selection/cut.hpp"
#include "fit/votes/summed_votes.hpp"

namespace lindep {
namespace {

// The ascending columns that a cut of the common ones would keep, if there would be one.
std::optional<Indices> trial_cut(const Part& offered, Indices common, Team& team) {
  const Samples& samples = offered.data.samples;
  const Index least = std::max(defaults::kCellsOfCommonColumn, samples.n_classes / 4);
  std::erase_if(common, [&](Index k) { return offered.profile.columns[k].n_filled < least; });
  if (ssize(common) < defaults::kWideView) return {};
  Arena arena;
  Statistics statistics(common.size());
  measure(take_columns(offered.data.x, common, arena), {samples, offered.related.observations},
          statistics.data(), team);
  if (std::ranges::any_of(statistics, [](Statistic own) { return std::isinf(own.location); }))
    return {};
  const Cut cut(statistics, degrees_of_freedom(samples), {up_to(ssize(common))});
  if (!cut.drops_any()) return {};
  return gather(common, cut.kept(statistics));
}

bool tell_little(const Part& offered, const Indices& columns, Team& team) {
  const SummedVotes summed(offered, offered.data.samples, {&columns, 1}, {}, true, team);
  const double by_priors = loss_of_priors(summed.stacking.outcomes());
  return by_priors - summed.fit.loss <
         std::max(defaults::kGainByChance, defaults::kGainWorthItsCost * by_priors);
}

}  // namespace

std::vector<Indices> views_to_screen(const Part& offered, Team& team) {
  std::vector<Indices> views = offered.data.layout.disjoint_views();
  if (offered.profile.n_rows == 0 || !rule("keep sparse columns")) return views;
  for (Indices& view : views) {
    if (!std::ranges::is_sorted(view)) std::ranges::sort(view);
    const Indices sparse = offered.sparse_columns(view, defaults::kWideView);
    if (sparse.empty()) continue;
    // Without a cut, a view can still be dropped whole for the others.
    const std::optional<Indices> kept =
        team.out_of_time() ? std::nullopt : trial_cut(offered, sparse, team);
    const bool may_drop = kept || views.size() > 1;
    if (!may_drop || !tell_little(offered, without(sparse, kept.value_or(Indices())), team))
      view = without(view, sparse);
  }
  return views;
}

}  // namespace lindep
