#include "api/parameters.hpp"

#include <cmath>

#include "api/vertex_solver.hpp"
#include "model/choices.hpp"

namespace lindep {
namespace {

// The notes' values are JSON.
std::string json(auto choice, ChoiceNames names) {
  return message('"', name_of(choice, names), '"');
}
std::string json(double number) { return std::isinf(number) ? "Infinity" : to_string(number); }

SolverName solver_name(const FitOptions& options) {
  if (!options.solver) return SolverName::interior_point;
  return options.solver->route.whole ? SolverName::highs_full : SolverName::highs;
}

}  // namespace

format::Notes lcdm_notes(const FitOptions& options) {
  return {{"parameter.solver", json(solver_name(options), kSolverNames)},
          {"parameter.tol", json(options.tolerance)}};
}

format::Notes lfdm_notes(const FitOptions& options) {
  const DensityOptions& density = options.density;
  format::Notes notes = lcdm_notes(options);
  if (density.bandwidth != Bandwidth::given) {
    notes["parameter.bandwidth"] = json(density.bandwidth, kBandwidthNames);
  }
  notes["parameter.kernel"] = json(density.kernel, kKernelNames);
  if (density.shrinkage) notes["parameter.shrinkage"] = json(*density.shrinkage);
  notes["parameter.leave_one_out"] = to_string(density.leave_one_out);
  notes["parameter.exact"] = to_string(density.exact);
  return notes;
}

}  // namespace lindep
