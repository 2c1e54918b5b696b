// Which members a pool gets, on how many centres, and what that will cost.
#pragma once

#include "fit/kernels/scaling.hpp"

namespace lindep {

/// For n rows, unless `max_centres` is positive. `demand` is a factor on the usual number.
Index count_centres(Index n, Index max_centres, double demand = 1);

struct PoolPlan {
  /// `x` is the part's matrix, checked and stored by rows.
  PoolPlan(const MatrixView& x, const Part& part, const MemberPlan& plan, Team& team);

  /// The same members, for some of the samples.
  [[nodiscard]] PoolPlan thinned(Index n_rows) const;

  /// In proportion to the time that so many of the rows would take.
  [[nodiscard]] double operations(Index n_rows) const;

  [[nodiscard]] bool reads(const Pool::Member& member, Index view) const {
    return member.view == view || (member.view == Pool::kJoint && !views[view].is_extra);
  }

  [[nodiscard]] bool is_single() const;

  /// No member gets more.
  [[nodiscard]] Index most_centres() const;

  Samples samples;  ///< In the order in which they become centres, with weights that average 1.
  Index max_centres;
  std::vector<EmbeddedView> views;
  std::vector<Pool::Member> members;  ///< Not yet fitted.
  double kept_bytes = 0;
  double working_bytes = 0;

 private:
  void choose_members(std::span<const Reading> readings);
};

}  // namespace lindep
