// Choosing how each view is embedded, and fitting those embeddings.
#pragma once

#include "fit/options.hpp"
#include "model/kernels/pool.hpp"

namespace lindep {

struct ViewPlan {
  Pool::View view;        ///< With its embedding, but no centres yet.
  double n_values = 0;    ///< The size of the training rows' points.
  double n_missing = 0;   ///< Their missing cells, in whole rows of the view.
  bool is_extra = false;  ///< Whether it has no part in the joint members.
};

/// One for each pooled view that has columns, and then these:
///
///   - amounts, beside words that would lose by their scaling;
///   - all the columns together, if the views are many and narrow;
///   - ranks of the narrowest views, if the rows are enough to learn a weight for each column.
///
/// `x` is the data's matrix, checked and stored by rows.
std::vector<ViewPlan> plan_views(const MatrixView& x, const TrainingData& data,
                                 const FitSettings& settings, const Samples& samples, Team& team);

/// A categorical column's codes; -1 where it is missing.
Indices read_codes(const MatrixView& x, Positions rows, std::int32_t column);

/// The ascending codes that enough rows have for a dimension of their own.
Indices common_levels(const Indices& codes);

}  // namespace lindep
