#include "api/blend.hpp"

#include "fusion/blend.hpp"
#include "numeric/dense.hpp"
#include "sources/given/outputs.hpp"

namespace lindep {

std::vector<Fusion> fit_outputs(const MatrixView& x, const Samples& samples,
                                std::span<const Output> outputs, const FusionOptions& options,
                                Team& team) {
  const Fuser fuser(samples, options);
  std::vector<std::optional<double>> pinned;
  for (const Output& output : outputs) {
    const double weight = output.weight.value_or(0);
    require(0 <= weight && weight <= 1e50, "the weight of source ", pinned.size(),
            " must be finite and not negative, but is ", weight);
    pinned.push_back(output.weight);
  }
  const Index n_sources = ssize(outputs);
  const auto n_lines = static_cast<double>(samples.size() * n_sources);
  const auto line_bytes = static_cast<double>(samples.n_classes * sizeof(double));
  fuser.require_room({samples.size(), n_sources, samples.n_classes, 0, {}}, n_lines,
                     (n_lines + static_cast<double>(samples.size())) * line_bytes);
  const auto sources = describe_outputs(x, samples, outputs);
  sources->check(x);
  std::vector<Vector> scores(n_sources);
  team.run(n_sources, n_lines * line_bytes,
           [&](Index m, int) { scores[m] = sources->centre(x, samples, m); });
  std::vector<Fusion> fusions = blend(scores, samples, fuser, pinned, team);
  for (Fusion& fusion : fusions) {
    std::vector<GivenOutputs::Source> shifted = sources->sources();
    const std::vector<Vector> shares = share_out_offsets(scores, fusion);
    for (Index m = 0; m < n_sources; ++m)
      add_scaled(-1, shares[m].data(), shifted[m].centre.data(), samples.n_classes);
    fusion.sources = {std::make_shared<GivenOutputs>(std::move(shifted), samples.n_classes)};
  }
  return fusions;
}

}  // namespace lindep
