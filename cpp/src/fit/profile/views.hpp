// What the plan of the members needs to know of whole views, and of columns of levels.
#pragma once

#include <map>

#include "fit/options.hpp"

namespace lindep {

struct ViewProfile {
  Indices columns;
  std::vector<bool> is_present;  ///< By sample: whether any of its cells is not missing.

  /// The columns whose gaps tell of the class, in the rows that have the view.
  Indices informative_gaps{};

  /// Those that vary and are sparse together, if they are many.
  Indices sparse{};

  /// Whether the classes explain much of the variance of the rows' totals over those.
  bool totals_differ = false;

  /// Of many other columns, the few that tell beyond chance, and twice as much as the tenth best.
  /// Only a lone view has any: it may be unlike blocks side by side, such as vectors and a table.
  Indices leaders{};
};

struct ViewProfiles {
  /// `x` is the part's matrix, checked and stored by rows.
  ViewProfiles(const MatrixView& x, const Part& part, Positions wanted, Team& team);

  std::map<Index, ViewProfile> views;            ///< Those that are wanted and have columns.
  std::map<std::int32_t, Indices> level_counts;  ///< For each categorical column, by code.
};

/// Those of some (samples, columns) zeros and ones that differ between the classes beyond chance,
/// alone or all together. One column stands for each pattern.
Indices informative_indicators(const std::vector<float>& indicators, Samples samples,
                               const RelatedRows& related, Team& team);

/// A categorical column's codes; -1 where it is missing.
Indices read_codes(const MatrixView& x, Positions rows, std::int32_t column);

}  // namespace lindep
