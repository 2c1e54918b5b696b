// Which of LFDM's columns vote. The values decide that, and never how they are stored.
//
// A view is sparse if it has many columns that are not empty, and few of their cells are filled.
// Its columns then vote, except those that hold levels and the fullest. All others keep
// their densities.
#pragma once

#include "fit/options.hpp"

namespace lindep {

/// Whether the settings leave the kind of source open. Any that describes densities asks for them.
bool may_vote(const FitSettings& settings);

/// The ascending columns in which some sample has a number other than zero; or none, if many of all
/// the cells do. It takes no time or memory for the empty columns.
Indices filled_columns_if_sparse(const MatrixView& x, const Samples& samples);

/// As `Layout::views`, but each column is only in the first that has it.
std::vector<Indices> disjoint_views(const Layout& layout);

/// For each column, the samples' cells that are neither zero nor missing.
Indices count_filled(const MatrixView& x, const Samples& samples);

/// By view.
std::vector<bool> find_sparse_views(const TrainingData& data);

/// The places of some columns, each in one list.
struct ColumnRoles {
  ColumnRoles(const Part& part, const Samples& samples);

  std::vector<Indices> voting;  ///< For each sparse view that has any.
  std::vector<Indices> dense;   ///< Ascending: any of the dense views, then any of the sparse ones.
};

}  // namespace lindep
