// How much each column tells of the class.
//
// A column's eight knots are its quantiles half a normal deviation apart. A value's score is the
// number of knots below it less the number above. That is nearly its normal score, so skew, ties
// and wild values do not matter. The statistic is that of an analysis of variance: on the scores
// for the classes' locations, and on their sizes for the classes' spreads.
//
// For noise, both follow the chi-squared law with one degree of freedom for each class but one.
// Weights enter by the classes' effective sizes, and a group's rows of one class count as one
// observation. A column that some class lacks, or that has few values off its commonest, has
// another law. Its statistic is mapped to the common one by its mean and its variance under
// permutation.
//
// A column's result depends on that column alone, so the columns can be measured in any blocks.
#pragma once

#include "base/samples.hpp"
#include "base/team.hpp"

namespace lindep {

struct Statistic {
  /// Both are NaN if the values can tell nothing, and infinite if one of them is.
  float location, spread;
  float gaps = 0;  ///< The same for which cells are missing.
  float tied = 0;  ///< 1 if the middle half of the values are equal, and otherwise 0.
};

using Statistics = std::vector<Statistic>;

/// The rows to measure on. `groups` has a number for each row of X, or is empty.
struct MeasuredRows {
  Samples samples;
  Positions groups;
};

/// Writes one statistic for each column. The structure of `x` has been checked.
void measure(const MatrixView& x, const MeasuredRows& screen, Statistic* out, Team& team);

/// The same for columns of level codes, by Pearson's test of each one's table of levels by classes.
/// A missing cell is one more level. `x` is stored by rows.
void measure_levels(const MatrixView& x, const MeasuredRows& screen, Statistic* out, Team& team);

/// The law's degrees of freedom.
double degrees_of_freedom(const Samples& samples);

/// What the largest of so many statistics of noise exceeds about once in a hundred times.
double chance_level(double freedom, Index n_tests);

}  // namespace lindep
