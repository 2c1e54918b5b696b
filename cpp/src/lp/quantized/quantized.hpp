// The score tensor in low precision, which the screen multiplies by hundreds of times.
//
// A product with it is bound by memory, so a byte per score makes it eight times cheaper. As in
// iterative refinement (Gleixner, Steffy and Wolter, "Iterative refinement for linear
// programming", 2016), it is applied only to changes from a
// point whose gradients are exact, so its error shrinks with those changes.
//
// Shapes: a Block per class, of samples by sources.
#pragma once

#include "lp/problem/merged_sources.hpp"
#include "lp/problem/saddle.hpp"

namespace lindep {

class QuantizedBlock : public Block {
 public:
  /// This block at some of its slots and columns, both ascending. It may share this one's memory.
  [[nodiscard]] virtual std::shared_ptr<const Block> part(Positions slots,
                                                          Positions columns) const = 0;
};

/// One byte per score of a dense tensor, at each class's own `samples` and `columns`.
Saddle::Blocks quantize_dense(const MergedSources& sources, const std::vector<Indices>& samples,
                              const std::vector<Indices>& columns, Team& team);

/// All the lines of a sparse tensor, in single precision.
Saddle::Blocks quantize_sparse(const MergedSources& sources, Team& team);

/// All the scores, in whichever of those forms suits the tensor.
Saddle::Blocks quantize(const MergedSources& sources, Team& team);

/// A problem on a selection, with quantised blocks: parts of those of `whole` if it has any, and
/// otherwise read from the tensor.
Restriction restrict_quantized(const Saddle& whole, const Point& at, const Selection& selection,
                               const MergedSources& sources, Team& team);

}  // namespace lindep
