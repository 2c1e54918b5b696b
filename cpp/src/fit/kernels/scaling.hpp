// Fitting the embedding of some columns, in the form that the plan has chosen.
//
// A number passes through one monotone, bounded transform, which serves a code such as -999, a true
// ceiling and a wild cell alike. Its bulk is the values that lie near the median of the distinct
// ones, so a value counts once however often it is repeated. All others are moved to just beyond
// the bulk, where they stay apart from it without squeezing it; or further, if that tells
// of the class.
#pragma once

#include "fit/plan/members.hpp"
#include "model/kernels/pool.hpp"

namespace lindep {

struct EmbeddedView {
  Pool::View view;        ///< With its embedding, but no centres yet.
  double n_values = 0;    ///< The size of the training rows' points.
  double n_missing = 0;   ///< Their missing cells, in whole rows of the view.
  bool is_extra = false;  ///< As in the reading.
  Index sharpens = -1;    ///< The view whose strongest columns it reads, if it has none of its own.
};

/// `x` is the part's matrix, checked and stored by rows.
EmbeddedView fit_embedding(const MatrixView& x, const Part& part, const MemberPlan& plan,
                           const Reading& reading, Team& team);

}  // namespace lindep
