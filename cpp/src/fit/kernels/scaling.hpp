// Fits a view's embedding: its kind, its columns, and their means and scales.
#pragma once

#include "model/kernels/embedding.hpp"

namespace lindep {

struct EmbeddingPlan {
  Embedding embedding;   ///< With its columns and its kind of view, but not yet fitted.
  double n_values = 0;   ///< The size of the training rows' points.
  double n_missing = 0;  ///< Their missing cells, in whole rows of the view.
};

/// `is_categorical` has a flag for each column of the matrix.
EmbeddingPlan plan_embedding(const RowReader& x, Positions rows, const Indices& columns,
                             const std::vector<bool>& is_categorical, Team& team);

/// Fits the means and the scales, and returns the rows' points.
Points fit_embedding(Embedding& embedding, const RowReader& x, Positions rows, Team& team);

}  // namespace lindep
