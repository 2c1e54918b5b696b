// Some views' votes under the sum rule. The left-out rows' log loss gives each view a factor for
// each link, and decides whether the sizes of the values count, if those are tried.
#pragma once

#include "fit/votes/left_out_votes.hpp"
#include "fit/votes/stacking.hpp"
#include "model/votes/members.hpp"

namespace lindep {

/// Which rows are left out together, and what each then costs.
struct LeavingOut {
  LeavingOut(const Part& part, const Samples& samples, Values all_costs);

  Indices folds;  ///< By sample, or none.
  Vector costs;   ///< Zero for a row that takes its whole class with it, and so cannot be right.
  bool has_rows = true;  ///< If not, the costs are those of all, and nothing can be learnt.
};

struct SummedVotes {
  /// It refers to `samples`.
  SummedVotes(const Part& part, const Samples& samples, std::span<const Indices> views,
              const FusionOptions& options, bool tries_sizes, Team& team);

  /// The votes of all the rows, as a classifier.
  [[nodiscard]] VoteMembers::Member member() const;

  LeavingOut leaving;
  Stacking stacking;
  std::unique_ptr<LeftOutVotes> votes;  ///< With their factors.
  LogLossFit fit;
  Vector sums;  ///< Of the stacking's rows.

 private:
  /// Keeps these votes if they are the first, or clearly better.
  void try_votes(std::unique_ptr<LeftOutVotes> tried, std::optional<Link> link, Team& team);
};

}  // namespace lindep
