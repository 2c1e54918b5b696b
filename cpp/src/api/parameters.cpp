#include "api/parameters.hpp"

#include "api/vertex_solver.hpp"

namespace lindep {
namespace {

// A name from a list, as JSON.
std::string named(auto choice, std::initializer_list<std::string_view> names) {
  return message('"', std::data(names)[static_cast<int>(choice)], '"');
}

}  // namespace

format::Notes lcdm_notes(const FitOptions& options) {
  const int solver = options.solver ? 1 + static_cast<int>(options.solver->route.whole) : 0;
  return {{"parameter.solver", named(solver, {"interior-point", "highs", "highs-full"})},
          {"parameter.tol", to_string(options.tolerance)}};
}

format::Notes lfdm_notes(const FitOptions& options) {
  const DensityOptions& density = options.density;
  format::Notes notes = lcdm_notes(options);
  if (density.bandwidth != Bandwidth::given) {
    notes["parameter.bandwidth"] =
        named(density.bandwidth, {"auto", "pooled", "normal", "diffusion"});
  }
  notes["parameter.kernel"] =
      named(density.kernel, {"gaussian", "epanechnikov", "box", "triangle"});
  if (density.shrinkage) notes["parameter.shrinkage"] = to_string(*density.shrinkage);
  notes["parameter.leave_one_out"] = to_string(density.leave_one_out);
  notes["parameter.exact"] = to_string(density.exact);
  return notes;
}

}  // namespace lindep
