// The score tensor in low precision, which the screen multiplies by hundreds of times.
//
// A product with it is bound by memory, so a byte per score makes it eight times cheaper. As in
// iterative refinement (Gleixner, Steffy and Wolter, 2016), it is applied only to changes from a
// point whose gradients are exact, so its error shrinks with those changes.
//
// Shapes: a Block per class, of samples by sources.
#pragma once

#include "lp/problem/merged_sources.hpp"
#include "lp/problem/saddle.hpp"

namespace lindep {

class QuantizedScores {
 public:
  QuantizedScores() = default;
  QuantizedScores(const QuantizedScores&) = delete;
  QuantizedScores& operator=(const QuantizedScores&) = delete;
  virtual ~QuantizedScores() = default;

  /// One class's block at some samples and sources, both ascending. It may point into this object.
  [[nodiscard]] virtual std::shared_ptr<const Block> block(Index label, Positions samples,
                                                           Positions sources) const = 0;
};

/// One byte per score, for a dense tensor.
std::unique_ptr<QuantizedScores> quantize_dense(const MergedSources& sources, Team& team);

/// Single precision, for a sparse tensor's lines.
std::unique_ptr<QuantizedScores> quantize_sparse(const MergedSources& sources, Team& team);

}  // namespace lindep
