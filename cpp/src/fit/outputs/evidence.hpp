// How a blend reads each source, as the training rows suggest.
#pragma once

#include "base/samples.hpp"
#include "model/outputs/outputs.hpp"

namespace lindep {

struct Evidence {
  /// Resolves the automatic kinds, the floors and the centres. Throws unless `x` suits them.
  Evidence(const MatrixView& x, const Samples& samples, std::span<const Output> outputs,
           Team& team);

  std::vector<Outputs::Source> sources;
  Vector centres;              ///< A line for each source.
  std::vector<Vector> scores;  ///< Each source's centred (samples, classes) lines.
};

}  // namespace lindep
