// The distance correlations (Szekely, Rizzo and Bakirov 2007) of all pairs of views of n samples.
//
// A view's matrix of distances a is centred to A[i, j] = a[i, j] - c[i] - c[j], with offsets c that
// make its rows sum to zero. Two views' squared correlation is the cosine between their centred
// matrices. The bias-corrected statistic (Szekely and Rizzo 2014) leaves the diagonal out of both
// steps. No such matrix is ever held: memory is linear in n.
#pragma once

#include "base/team.hpp"

namespace lindep {

/// `columns` holds each feature's n values in turn, finite and of moderate size; a view is a run of
/// `widths[m]` features. Returns the symmetric matrix of cosines, row-major, with zeros for a view
/// whose centred distances vanish.
Vector squared_distance_correlations(Values columns, Index n, Positions widths, bool bias_corrected,
                                     Team& team);

}  // namespace lindep
