// How each saved output is to be read, as its training rows show.
#pragma once

#include "base/samples.hpp"
#include "fit/options.hpp"
#include "model/outputs/outputs.hpp"

namespace lindep {

/// Checks what the caller says of the outputs against `x`. Their kinds may still be automatic.
std::vector<Outputs::Source> lay_out_outputs(const MatrixView& x, std::span<const Output> outputs,
                                             Index n_classes);

/// From a source's cells, at the starts of lines that are `stride` apart.
OutputKind guess_kind(Values lines, Index n_columns, Index stride);

/// Settles a source's kind, floor, knee and scale, and checks its rows. `lines` has its cells at
/// the start of a line of L for each sample, and `pilot` the positions of a few samples of each
/// class.
void choose_reading(Outputs::Source& source, Index number, Values lines, const Samples& samples,
                    Positions pilot);

/// Warns of each source of an automatic kind that would hold probabilities but for one repeated
/// value, such as -1 for a failure.
void warn_of_codes(const TrainingData& data, std::span<const Output> outputs, Team& team);

}  // namespace lindep
