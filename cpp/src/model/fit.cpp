#include "model/fit.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "base/matrix.hpp"
#include "density/training.hpp"
#include "lp/assemble.hpp"
#include "model/calibration.hpp"
#include "model/defaults.hpp"
#include "model/tensor.hpp"

namespace lindep {
namespace {

// Measured: this library's copies of the whole LP, and HiGHS's.
constexpr double kAssembledBytes = 20;
constexpr double kSolvedBytes = 90;

void check_setting(double nu, double max_deviation, Index n_classes) {
  require(nu > 0 && nu <= static_cast<double>(n_classes - 1),
          "nu must be above 0 and at most the number of classes less one, ", n_classes - 1,
          ", but is ", nu);
  require(max_deviation >= 0 && std::isfinite(max_deviation),
          "max_deviation must be finite and not negative, but is ", max_deviation);
}

// Checks the options, and returns what each sample's slack costs.
Vector checked_costs(const Samples& samples, const FusionOptions& options) {
  require(!options.path.empty(), "nu and max_deviation need at least one value");
  for (const auto& [nu, max_deviation] : options.path) {
    check_setting(nu.value_or(kAutoNu), max_deviation.value_or(kAutoMaxDeviation),
                  samples.n_classes);
  }
  require(options.tolerance > 0, "tol must be positive, but is ", options.tolerance);
  require(!options.route.whole || options.route.backend,
          "the whole LP can only be solved by HiGHS");
  Vector costs = samples.weights;
  if (options.class_weights.empty()) return costs;
  require(ssize(options.class_weights) == samples.n_classes, "class_weight has ",
          options.class_weights.size(), " values for ", samples.n_classes, " classes");
  for (const double weight : options.class_weights) {
    require(std::isfinite(weight) && weight >= 0,
            "class_weight must be finite and not negative, but has ", weight);
  }
  for (Index j = 0; j < samples.size(); ++j) costs[j] *= options.class_weights[samples.labels[j]];
  const double largest = std::ranges::max(costs);
  require(largest > 0, "class_weight is zero for every class that has rows");
  for (double& cost : costs) cost /= largest;
  return costs;
}

void require_room(const Scores::Shape& shape, double bytes, const FusionOptions& options) {
  if (options.route.whole) require_whole_lp(shape, kSolvedBytes);
  const std::string work = message("A fit of ", shape.n_samples, " rows, ", shape.n_sources,
                                   " sources and ", shape.n_classes, " classes");
  if (shape.n_classes * std::max(shape.n_samples, shape.n_sources) >
      std::numeric_limits<std::int32_t>::max()) {
    throw TooLarge(work + " passes the limit of 2^31 - 1 on classes times rows, or times sources.");
  }
  require_memory(bytes, work, "Use fewer rows or features.");
}

std::vector<Fusion> fuse(const Scores& scores, const Samples& samples, const Vector& costs,
                         const FusionOptions& options, double auto_max_deviation, Team& team) {
  team.announce("prepare", 0);
  const Vector priors = log_priors(samples.labels, costs, samples.n_classes);
  std::vector<Setting> path;
  path.reserve(options.path.size());
  for (const auto& [nu, max_deviation] : options.path)
    path.push_back({nu.value_or(automatic_nu(priors)), max_deviation.value_or(auto_max_deviation)});
  std::vector<Fusion> fusions;
  for (Solution& solution :
       solve_path(scores, samples.labels, costs, path, options.tolerance, options.route, team)) {
    const Setting setting = path[fusions.size()];
    Fusion& fusion = fusions.emplace_back();
    fusion.n_classes = samples.n_classes;
    fusion.link = options.link;
    fusion.log_priors = priors;
    fusion.nu = setting.nu;
    fusion.max_deviation = setting.max_deviation;
    fusion.weights = std::move(solution.weights);
    fusion.margin = solution.margin;
    fusion.report = solution.report;
    fusion.temperature = fit_temperature(solution.scores, samples.labels, costs, fusion.log_priors);
  }
  return fusions;
}

}  // namespace

std::vector<Fusion> fit_features(const MatrixView& x, const Samples& samples,
                                 const DensityOptions& density, const FusionOptions& options,
                                 Team& team) {
  const Stopwatch clock;
  const Vector costs = checked_costs(samples, options);
  validate_structure(x);
  const Columns columns(x, samples);
  Scores::Shape used = columns.shape();
  double n_lines = 0;
  for (Index k = 0; k < x.columns; ++k) {
    n_lines += static_cast<double>(columns.lines(k).size());
    used.n_sources -= static_cast<Index>(columns.empty(k));
  }
  // Each model has its weights by class, and again in padded lines by feature.
  const Index per_column = 12 + 8 * ssize(options.path) * (samples.n_classes + used.width());
  require_room(used,
               TrainingPosteriors::bytes_needed(columns) +
                   solving_bytes(used, n_lines, ssize(options.path)) +
                   static_cast<double>(x.columns * per_column),
               options);
  const Automatic automatic(columns);
  const TrainingPosteriors posteriors(columns, automatic.resolved(density), automatic.widening,
                                      options.link, team);
  const double seconds = clock.seconds();

  std::vector<Fusion> fusions =
      fuse(posteriors, samples, costs, options, automatic.max_deviation(), team);
  fusions.front().report.seconds.posteriors = seconds;
  const Indices& in_lp = posteriors.source_columns();
  for (Fusion& fusion : fusions) {
    fusion.densities = posteriors.densities();
    Vector weights(samples.n_classes * x.columns, 1.0);  // Features that say nothing keep weight 1.
    for (Index l = 0; l < samples.n_classes; ++l) {
      for (Index k = 0; k < ssize(in_lp); ++k)
        weights[l * x.columns + in_lp[k]] = fusion.weights[l * ssize(in_lp) + k];
    }
    fusion.weights = std::move(weights);
  }
  return fusions;
}

std::vector<Fusion> fit_scores(const MatrixView& x, const Samples& samples,
                               const FusionOptions& options, Team& team) {
  const Vector costs = checked_costs(samples, options);
  const TensorScores scores(x, samples.rows, samples.n_classes, options.link);
  const Scores::Shape& shape = scores.shape();
  require_room(shape,
               solving_bytes(shape, static_cast<double>(shape.n_samples * shape.n_sources),
                             ssize(options.path)),
               options);
  validate(x);
  return fuse(scores, samples, costs, options, kAutoMaxDeviation, team);
}

std::shared_ptr<const Densities> fit_densities(const MatrixView& x, const Samples& samples,
                                               const DensityOptions& options, double* posteriors,
                                               Team& team) {
  validate_structure(x);
  const Columns columns(x, samples);
  require_memory(TrainingPosteriors::bytes_needed(columns), "Fitting the densities",
                 "Use fewer rows or features.");
  const Automatic automatic(columns);
  const TrainingPosteriors training(columns, automatic.resolved(options), automatic.widening,
                                    std::nullopt, team);
  if (posteriors != nullptr) {
    // Rows without weight took no part, so they have nothing to leave out.
    if (samples.size() < x.rows) training.densities()->transform(x, std::nullopt, posteriors, team);
    training.write_tensor(samples.rows, posteriors, team);
  }
  return training.densities();
}

LinearProgram whole_program(const MatrixView& x, const Samples& samples, double nu,
                            double max_deviation, Team& team) {
  check_setting(nu, max_deviation, samples.n_classes);
  const TensorScores scores(x, samples.rows, samples.n_classes, Link::linear);
  require_whole_lp(scores.shape(), kAssembledBytes);
  validate(x);
  const Sources sources(scores, false, team);
  const Problem problem(sources, samples.labels, samples.weights, {nu, max_deviation});
  LinearProgram lp = assemble(problem.core(problem.origin(), problem.everything(), team), 1, team);
  for (double& cost : lp.cost) cost /= problem.budget();
  return lp;
}

void calibrate(Fusion& fusion, const MatrixView& scores, const Samples& samples) {
  require(is_dense(scores) && scores.columns == fusion.n_classes,
          "held-out scores must be dense, with a column per class");
  Vector by_class;
  Vector column(scores.rows);
  for (Index l = 0; l < fusion.n_classes; ++l) {
    read_column(scores, l, 0, column);
    for (const Index row : samples.rows) by_class.push_back(column[row]);
  }
  require(std::isfinite(std::reduce(by_class.begin(), by_class.end())),
          "held-out scores must be finite");
  fusion.temperature =
      fit_temperature(by_class, samples.labels, samples.weights, fusion.log_priors);
}

}  // namespace lindep
