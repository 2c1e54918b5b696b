#include "lp/log.hpp"

#include <cmath>
#include <iomanip>
#include <sstream>

#include "base/choices.hpp"

namespace lindep {
namespace {

std::string scientific(double value, int digits) {
  if (std::isnan(value)) return "";
  std::ostringstream text;
  text << std::scientific << std::setprecision(digits) << value;
  return text.str();
}

void log_columns(const Team& team, std::string_view stage,
                 const std::array<std::string, 7>& cells) {
  constexpr std::array kWidths{6, 10, 9, 17, 17, 10, 9};
  std::ostringstream line;
  line << std::left << std::setw(8) << stage << std::right;
  for (Index i = 0; i < ssize(cells); ++i) line << std::setw(kWidths[i]) << cells[i];
  team.log(line.str());
}

}  // namespace

void log_start(const Team& team, Index n_weights, Index n_rows) {
  if (!team.logs()) return;
  team.log(message("The LP has ", n_weights, " distinct weights and ", n_rows, " rows."));
  log_columns(team, "stage",
              {"step", "weights", "rows", "lower bound", "objective", "gap", "seconds"});
}

void log_step(const Team& team, const LogEntry& entry) {
  if (!team.logs()) return;
  log_columns(team, entry.stage,
              {message(entry.step), message(entry.working_set[0]), message(entry.working_set[1]),
               scientific(entry.lower_bound, 8), scientific(entry.objective, 8),
               scientific(entry.gap, 1), fixed_point(team.seconds(), 3)});
}

void log_end(const Team& team, const Report& report) {
  if (!team.logs()) return;
  team.log(message("Status: ", name_of(report.status), ", finished by ",
                   name_of(report.finished_by), ", at a gap of ", scientific(report.gap, 1), "."));
}

}  // namespace lindep
