// The solver's log: a table with one line for each round or step.
#pragma once

#include <array>

#include "base/team.hpp"
#include "lindep/options.hpp"

namespace lindep {

/// NaN stands for a figure that the stage does not have.
struct LogEntry {
  std::string_view stage;
  Index step;
  std::array<Index, 2> working_set;  ///< Its weights and its rows.
  double lower_bound, objective, gap;
};

void log_start(const Team& team, Index n_weights, Index n_rows);
void log_step(const Team& team, const LogEntry& entry);
void log_end(const Team& team, const Report& report);

}  // namespace lindep
