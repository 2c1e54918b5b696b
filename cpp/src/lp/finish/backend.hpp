// An LP in the form that general solvers take, and the one call that is made of such a solver.
#pragma once

#include <functional>
#include <optional>

#include "base/team.hpp"

namespace lindep {

/// Minimise cost . x with x and A x between their bounds; A is in CSC form.
struct LinearProgram {
  Vector cost, col_lower, col_upper, row_lower, row_upper;
  Indices starts{0}, indices;
  Vector values;

  /// Closes the column whose entries were added last.
  void end_column(double column_cost, double lower, double upper) {
    cost.push_back(column_cost);
    col_lower.push_back(lower);
    col_upper.push_back(upper);
    starts.push_back(static_cast<std::int32_t>(indices.size()));
  }

  void add_entry(Index row, double value) {
    if (value == 0) return;
    indices.push_back(static_cast<std::int32_t>(row));
    values.push_back(value);
  }
};

/// A starting basis, which may be short or singular. The numbers are HiGHS's.
struct Basis {
  enum Status : std::uint8_t { kLower = 0, kBasic = 1, kUpper = 2 };
  std::vector<Status> columns, rows;
};

struct Vertex {
  Vector columns, row_duals;
};

/// Returns an optimal vertex, or nothing. While it works, it calls the team's `poll`, passing on
/// any exception, and gives up when the team is out of time.
using Backend =
    std::function<std::optional<Vertex>(LinearProgram, const std::optional<Basis>&, Team&)>;

}  // namespace lindep
