#include "fit/selection/cut_of_votes.hpp"

#include "base/matrix_copy.hpp"
#include "fit/defaults.hpp"
#include "fit/selection/cut.hpp"
#include "fit/votes/sparse_lfdm.hpp"

namespace lindep {

bool may_gain_by_cut(const Part& uncut, Team& team) {
  const Samples& samples = uncut.data.samples;
  const Index least = std::max(defaults::kCellsOfCommonColumn, samples.n_classes / 4);
  Indices common = up_to(uncut.data.x.columns);
  std::erase_if(common, [&](Index k) { return uncut.profile.columns[k].n_filled < least; });
  if (ssize(common) < defaults::kWideView || team.out_of_time()) return false;

  Arena arena;
  const Part screened = uncut.with_columns(take_columns(uncut.data.x, common, arena), common);
  Statistics statistics(common.size());
  measure(screened.data.x, {samples, {}}, statistics.data(), team);
  if (std::ranges::any_of(statistics, [](Statistic own) { return std::isinf(own.location); }))
    return false;
  const Cut cut(statistics, degrees_of_freedom(samples), screened.data.layout);
  if (!cut.drops_any()) return false;
  const Indices kept = cut.kept(statistics);
  if (ssize(kept) < defaults::kWideView) return true;  // They would get densities.
  return left_out_loss(screened.with_columns(take_columns(screened.data.x, kept, arena), kept),
                       team) < defaults::kClearlyLowerLoss * left_out_loss(uncut, team);
}

}  // namespace lindep
