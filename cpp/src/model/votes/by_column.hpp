// A model column by column, whether it has densities, votes or both.
#pragma once

#include "model/fusion.hpp"

namespace lindep {

class Predictor;

struct Densities;
class Votes;

bool is_lfdm(const Fusion& fusion);

std::vector<const Densities*> densities_of(const Fusion& fusion);

/// LFDM's, or those of each member that has any.
std::vector<const Votes*> votes_of(const Fusion& fusion);

/// In a model with votes, the ascending positions of the columns that are read in another way.
Indices dense_columns(const Fusion& fusion);

/// Classes by the columns that are read. A column that votes has no bandwidth, and gets zeros.
Vector weights_by_column(const FittedModel& model);
Vector bandwidths_by_column(const FittedModel& model);

/// What the cells of some rows add to the class scores, without those that add nothing.
struct CellTerms {
  Indices rows;
  Indices columns;  ///< Of the input.
  Vector lines;     ///< Cells by classes.
};

/// For a model with votes. `x` has every input, or the columns that are read.
CellTerms cell_terms(const Predictor& predictor, const MatrixView& x, Team& team);

/// The classes for which a column of votes speaks most, the first most. None for any other column.
Indices favoured_classes(const Fusion& fusion, Index column);

}  // namespace lindep
