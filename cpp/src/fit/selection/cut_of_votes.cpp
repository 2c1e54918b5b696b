#include "fit/selection/cut_of_votes.hpp"

#include "base/matrix_copy.hpp"
#include "fit/defaults.hpp"
#include "fit/selection/selection.hpp"
#include "fit/votes/sparse_lfdm.hpp"
#include "fit/votes/sparse_views.hpp"

namespace lindep {

bool may_gain_by_cut(const Part& uncut, Team& team) {
  const Samples& samples = uncut.data.samples;
  const Indices counts = count_filled(uncut.data.x, samples);
  const Index least = std::max(defaults::kLeastScreenedCells, samples.n_classes / 4);
  Indices common = up_to(ssize(counts));
  std::erase_if(common, [&](Index k) { return counts[k] < least; });
  if (ssize(common) < defaults::kLeastColumnsToCut || team.out_of_time()) return false;

  Arena arena;
  const Part screened = with_columns(uncut, take_columns(uncut.data.x, common, arena), common);
  Statistics statistics(common.size());
  measure(screened.data.x, {samples, {}}, statistics.data(), team);
  if (std::ranges::any_of(statistics, [](Statistic own) { return std::isinf(own.place); }))
    return false;
  const Cut cut(statistics, degrees_of_freedom(samples), screened.data.layout);
  if (!cut.drops_any()) return false;
  const Indices kept = cut.kept(statistics);
  if (ssize(kept) < defaults::kLeastVotingColumns) return true;  // They would get densities.
  return left_out_loss(with_columns(screened, take_columns(screened.data.x, kept, arena), kept),
                       team) < defaults::kUncutLossShare * left_out_loss(uncut, team);
}

}  // namespace lindep
