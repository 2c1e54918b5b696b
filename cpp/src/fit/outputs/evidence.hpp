// Saved outputs at the training rows, as centred evidence for a blend.
#pragma once

#include "base/samples.hpp"
#include "fit/fusion/source_weights.hpp"
#include "model/outputs/outputs.hpp"

namespace lindep {

struct Evidence {
  Evidence(const MatrixView& x, const Samples& samples, std::span<const Output> outputs,
           Team& team);

  static double bytes(Index n_samples, Index n_sources, Index n_classes);

  std::vector<Outputs::Source> readings;
  Vector centres;                      ///< A line for each source.
  Buffer<double> leads;                ///< Each source's in turn.
  std::vector<HeldOutSource> sources;  ///< They refer to `leads`.
};

}  // namespace lindep
