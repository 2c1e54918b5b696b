#include "fit/fusion/fuse.hpp"

#include <cmath>
#include <limits>

#include "base/memory.hpp"
#include "fit/defaults.hpp"
#include "lp/finish/assemble.hpp"

namespace lindep {
namespace {

// Measured: this library's copies of the whole LP and HiGHS's, for each entry.
constexpr double kSolvedBytes = 90;

Vector costs_of(const Samples& samples, const FusionOptions& options) {
  Vector costs = samples.weights;
  Vector class_weights = options.class_weights;
  if (options.balanced) {
    class_weights = samples.class_totals();
    for (double& weight : class_weights) weight = weight > 0 ? 1 / weight : 0;
  }
  if (class_weights.empty()) return costs;
  require(ssize(class_weights) == samples.n_classes, "class_weight has ", class_weights.size(),
          " values for ", samples.n_classes, " classes");
  for (const double weight : class_weights) {
    require(std::isfinite(weight) && weight >= 0,
            "class_weight must be finite and not negative, but has ", weight);
  }
  for (Index j = 0; j < samples.size(); ++j) costs[j] *= class_weights[samples.labels[j]];
  const double largest = std::ranges::max(costs);
  require(largest > 0, "class_weight is zero for every class that has rows");
  for (double& cost : costs) cost /= largest;
  return costs;
}

std::string fit_of(const Scores::Shape& shape) {
  return message("A fit of ", shape.n_samples, " rows, ", shape.n_sources, " sources and ",
                 shape.n_classes, " classes");
}

Setting resolved(FusionOptions::Choice choice, Setting automatic) {
  return {choice.nu.value_or(automatic.nu), choice.max_deviation.value_or(automatic.max_deviation),
          automatic.signed_weights};
}

}  // namespace

void check_options(const FusionOptions& options, Index n_classes) {
  require(!options.path.empty(), "nu and max_deviation need at least one value");
  for (const auto& choice : options.path) {
    const Setting setting = resolved(choice, defaults::kPaper);
    require(setting.nu > 0 && setting.nu <= static_cast<double>(n_classes - 1),
            "nu must be above 0 and at most the number of classes less one, ", n_classes - 1,
            ", but is ", setting.nu);
    require(setting.max_deviation >= 0 && std::isfinite(setting.max_deviation),
            "max_deviation must be finite and not negative, but is ", setting.max_deviation);
  }
  require(options.link <= Link::log, "link is not one of Link's values");
  require(options.tolerance.value_or(1) > 0, "tol must be positive, but is ",
          options.tolerance.value_or(1));
  require(!options.route.whole || options.route.backend,
          "the whole LP can only be solved by HiGHS");
}

Fuser::Fuser(const Samples& samples, const FusionOptions& options)
    : samples_(samples),
      options_(options),
      costs_(costs_of(samples, options)),
      log_priors_(lindep::log_priors(samples.labels, costs_, samples.n_classes)) {
  check_options(options, samples.n_classes);
}

bool Fuser::is_sum_rule(Setting automatic) const {
  return std::ranges::all_of(options_.path, [&](FusionOptions::Choice choice) {
    return resolved(choice, automatic).max_deviation == 0;
  });
}

double Fuser::bytes(const Scores::Shape& shape, double n_lines) const {
  if (options_.route.whole) require_whole_lp(shape, kSolvedBytes);
  if (shape.n_classes * std::max(shape.n_samples, shape.n_sources) >
      std::numeric_limits<std::int32_t>::max())
    throw TooLarge(fit_of(shape) +
                   " passes the limit of 2^31 - 1 on classes times rows, or times sources.");
  return solving_bytes(shape, n_lines, ssize(options_.path));
}

Vector tempered_costs(Positions labels, Values costs, Index n_classes) {
  Vector totals(n_classes);
  for (Index j = 0; j < ssize(labels); ++j) totals[labels[j]] += costs[j];
  const double least = defaults::kLeastReliableRows * std::reduce(costs.begin(), costs.end()) /
                       effective_size(costs);
  for (double& total : totals)
    total = rule("rare classes count more")
                ? std::pow(std::max(total, least), defaults::kClassTotalPower)
                : 1;
  Vector tempered = gather(totals, labels);
  for (Index j = 0; j < ssize(labels); ++j) tempered[j] *= costs[j];
  const double largest = std::ranges::max(tempered);
  for (double& cost : tempered) cost /= largest;
  return tempered;
}

void require_room(const Scores::Shape& shape, double bytes) {
  require_memory(bytes, fit_of(shape), "Use fewer rows or features, or set max_features.");
}

Vector over_all_sources(const Vector& values, Positions in_lp, Index n_lines, Index n_sources,
                        double idle) {
  Vector all(n_lines * n_sources, idle);
  for (Index l = 0; l < n_lines; ++l) {
    for (Index k = 0; k < ssize(in_lp); ++k)
      all[l * n_sources + in_lp[k]] = values[l * ssize(in_lp) + k];
  }
  return all;
}

std::vector<Fusion> Fuser::fuse(const Scores& scores, Setting automatic, Team& team,
                                Values slack_costs, std::vector<Vector>* sums) const {
  team.announce("prepare", 0);
  std::vector<Setting> path;
  path.reserve(options_.path.size());
  for (const auto& choice : options_.path) path.push_back(resolved(choice, automatic));
  const double tolerance = options_.tolerance.value_or(kUsualTolerance);
  std::vector<Fusion> fusions;
  for (Solution& solution :
       solve_path(scores, samples_.labels, slack_costs.empty() ? costs_ : slack_costs, path,
                  tolerance, options_.route, team)) {
    const Setting setting = path[fusions.size()];
    Fusion& fusion = fusions.emplace_back();
    fusion.n_classes = samples_.n_classes;
    fusion.log_priors = log_priors_;
    fusion.nu = setting.nu;
    fusion.max_deviation = setting.max_deviation;
    fusion.signed_weights = setting.signed_weights;
    fusion.weights = std::move(solution.weights);
    fusion.margin = solution.margin;
    fusion.report = solution.report;
    fusion.report.tolerance = tolerance;
    fusion.temperature =
        fit_temperature(ClassScores::by_class(solution.scores, samples_.size()), outcomes());
    if (sums != nullptr) sums->push_back(std::move(solution.scores));
  }
  return fusions;
}

}  // namespace lindep
