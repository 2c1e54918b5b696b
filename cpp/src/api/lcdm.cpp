#include "api/lcdm.hpp"

#include "fusion/defaults.hpp"
#include "fusion/source_priors.hpp"
#include "lp/finish/assemble.hpp"
#include "sources/given/probabilities.hpp"

namespace lindep {

std::vector<Fusion> fit_scores(const MatrixView& x, const Samples& samples,
                               const FusionOptions& options, Team& team, SourcePriors priors) {
  const Fuser fuser(samples, options);
  check_tensor(x, samples.n_classes);
  const Link link = options.link.value_or(ClassifierDefaults::kLink);
  const Index n_sources = x.columns / samples.n_classes;
  fuser.require_room({samples.size(), n_sources, samples.n_classes, 0, {}},
                     static_cast<double>(samples.size() * n_sources), 0);
  GivenProbabilities(n_sources, samples.n_classes, link).check(x);
  const auto sources = std::make_shared<GivenProbabilities>(
      n_sources, samples.n_classes, link,
      priors == SourcePriors::fitted ? fit_source_priors(x, samples, team) : Vector());
  const GivenScores scores(*sources, x, samples.rows);
  std::vector<Fusion> fusions = fuser.fuse(scores, ClassifierDefaults::setting(samples), team);
  for (Fusion& fusion : fusions) {
    fusion.sources = {sources};
    fusion.link = link;
  }
  return fusions;
}

LinearProgram whole_program(const MatrixView& x, const Samples& samples, Setting setting,
                            Team& team) {
  constexpr double kBytesPerEntry = 20;  // Measured, with this library's copies.
  check_setting(setting, samples.n_classes);
  check_tensor(x, samples.n_classes);
  const GivenProbabilities sources(x.columns / samples.n_classes, samples.n_classes, Link::linear);
  const GivenScores scores(sources, x, samples.rows);
  require_whole_lp(scores.shape(), kBytesPerEntry);
  sources.check(x);
  const MergedSources unmerged(scores, false, team);
  const Problem problem(unmerged, samples.labels, samples.weights, setting);
  LinearProgram lp =
      assemble(problem.subproblem(problem.origin(), problem.everything(), team), 1, team);
  for (double& cost : lp.cost) cost /= problem.budget();
  return lp;
}

}  // namespace lindep
