// The columns of a view in which being missing tells of the class.
#pragma once

#include "fit/selection/screen.hpp"

namespace lindep {

/// The ascending `candidates`, among a view's columns, whose gaps differ between the classes beyond
/// chance, alone or all together. One stands for each pattern, and only rows that have the view
/// count. `sentinels` has a value or NaN for each column of `x`, which is stored by rows.
Indices telling_gaps(const MatrixView& x, const Indices& view, Positions candidates,
                     Values sentinels, const MeasuredRows& rows, Team& team);

}  // namespace lindep
