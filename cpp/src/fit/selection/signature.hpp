// A short list of columns without redundancy.
//
// The columns are picked one by one, each for how much of the labels' residuals its ranks explain.
// A pick then takes half of that off the residuals, as a step of boosting does. So a near copy of
// it counts a quarter as much, and a class that has been told apart gives way to the others.
#pragma once

#include "base/samples.hpp"
#include "base/team.hpp"

namespace lindep {

/// How the classes differ in a column.
enum class Effect : std::uint8_t { location, spread, levels };

struct Candidate {
  std::int32_t column;
  Effect effect;
};

/// The ascending columns of `count` candidates. Those come the best first, which decides once the
/// picks have explained all that they can. `x` is stored by rows.
Indices pick_signature(const MatrixView& x, std::span<const Candidate> candidates, Samples all,
                       Index count, Team& team);

}  // namespace lindep
