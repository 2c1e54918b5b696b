// A small, approximate copy of the score tensor, which the screen multiplies by hundreds of times.
//
// The screen applies it to changes only, starting from exact pulls, so its error shrinks with them.
#pragma once

#include "lp/saddle.hpp"
#include "lp/sources.hpp"

namespace lindep {

class Sketch {
 public:
  Sketch() = default;
  Sketch(const Sketch&) = delete;
  Sketch& operator=(const Sketch&) = delete;
  virtual ~Sketch() = default;

  /// One class's block at some samples and sources, both ascending. It may refer to this sketch.
  [[nodiscard]] virtual std::shared_ptr<const Block> block(Index label, Positions samples,
                                                           Positions sources) const = 0;

  /// The standard deviation over the samples of each weight's scores, classes by sources.
  [[nodiscard]] const Vector& spreads() const { return spreads_; }

 protected:
  Vector spreads_;
};

/// One byte per score, for a dense tensor.
std::unique_ptr<Sketch> byte_sketch(const Sources& sources, Team& team);

/// Single precision, for a sparse tensor's lines.
std::unique_ptr<Sketch> sparse_sketch(const Sources& sources, Team& team);

}  // namespace lindep
