#include "library/parameters.hpp"

#include <cmath>

#include "base/choices.hpp"
#include "library/vertex_solver.hpp"

namespace lindep {
namespace {

// The values of the metadata are JSON.
std::string quoted(auto choice) { return message("\"", name_of(choice), "\""); }
std::string json(double number) { return std::isinf(number) ? "Infinity" : to_string(number); }

SolverName solver_name(const FitOptions& options) {
  if (!options.solver) return SolverName::interior_point;
  if (options.solver->route.at_any_cost) return SolverName::highs_vertex;
  return options.solver->route.whole ? SolverName::highs_full : SolverName::highs;
}

}  // namespace

Metadata parameters_as_metadata(const FitOptions& options, const FitSettings& settings) {
  Metadata metadata{{"parameter.solver", quoted(solver_name(options))}};
  if (options.tolerance != kAutomaticTolerance) metadata["parameter.tol"] = json(options.tolerance);
  if (const auto most = options.max_features)
    metadata["parameter.max_features"] = *most == kAllFeatures ? "null" : to_string(*most);
  if (options.max_sources) metadata["parameter.max_sources"] = to_string(*options.max_sources);
  if (options.calibrate) metadata["parameter.calibrate"] = "true";
  if (settings.as<MemberSettings>() != nullptr)
    metadata["parameter.combiner"] = quoted(options.combiner);
  if (settings.as<FeatureSettings>() == nullptr) return metadata;

  const DensityOptions& density = options.density;
  if (density.bandwidth != Bandwidth::given) {
    metadata["parameter.bandwidth"] = quoted(density.bandwidth);
  }
  metadata["parameter.kernel"] = quoted(density.kernel);
  if (density.shrinkage) metadata["parameter.shrinkage"] = json(*density.shrinkage);
  if (density.leave_one_out)
    metadata["parameter.leave_one_out"] = to_string(*density.leave_one_out);
  if (density.ranks) metadata["parameter.ranks"] = to_string(*density.ranks);
  if (density.hold)
    metadata["parameter.extrapolation"] = *density.hold ? R"("hold")" : R"("prior")";
  if (density.centre) metadata["parameter.centre"] = to_string(*density.centre);
  if (options.signed_weights)
    metadata["parameter.signed_weights"] = to_string(*options.signed_weights);
  metadata["parameter.exact"] = to_string(density.exact);
  return metadata;
}

}  // namespace lindep
