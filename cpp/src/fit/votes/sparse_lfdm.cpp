#include "fit/votes/sparse_lfdm.hpp"

#include "fit/defaults.hpp"
#include "fit/densities/columns.hpp"
#include "fit/densities/feature_calibration.hpp"
#include "fit/densities/lfdm.hpp"
#include "fit/votes/summed_votes.hpp"
#include "lp/sparse/solver.hpp"
#include "model/votes/dense_columns.hpp"

namespace lindep {
namespace {

// A model, and the logits that its calibration gives the stacking's rows, without the priors.
struct Calibrated {
  FittedModel model;
  Vector logits;
};

Vector logits_of(Vector sums, double temperature, Values offsets) {
  for (double& sum : sums) sum /= temperature;
  for (Index e = 0, n = offsets.empty() ? 0 : ssize(sums); e < n; ++e)
    sums[e] += offsets[e / (n / ssize(offsets))];
  return sums;
}

Setting vote_setting(FusionOptions::Choice asked, const LeftOutVotes& votes, bool has_rows) {
  const double cells_per_weight = static_cast<double>(votes.n_cells()) /
                                  static_cast<double>(std::max<Index>(votes.n_pairs(), 1));
  const double deviation =
      std::min(defaults::kVoteDeviationPerRootCell * std::sqrt(cells_per_weight),
               defaults::kMostVoteDeviation);
  return {asked.nu.value_or(defaults::kPaper.nu),
          asked.max_deviation.value_or(has_rows && rule("LP of votes") ? deviation : 0)};
}

Importances normalised(Vector leads) {
  double total = 0;
  for (double& lead : leads) total += lead = std::max(lead, 0.0);
  for (double& lead : leads) lead /= total > 0 ? total : 1;
  return Importances::of(leads);
}

FittedModel weigh_votes(const SummedVotes& summed, Setting setting, const FusionOptions& options,
                        const Samples& samples, Team& team) {
  const LeavingOut& leaving = summed.leaving;
  const Stacking& stacking = summed.stacking;
  const LeftOutVotes& votes = *summed.votes;
  SparseSolution solution = solve_sparse(
      votes, samples.labels, tempered_costs(samples.labels, leaving.costs, samples.n_classes),
      setting, options.tolerance, options.route, team);
  const Stopwatch clock;
  const Setting reached = bounded(setting, leaving.costs, votes.shape().n_sources);
  const auto set = std::make_shared<Votes>(
      votes.weighted(solution.weights, {reached.least_weight(), 1 + reached.max_deviation}));
  set->link = options.link;
  set->unseen_weights = std::move(solution.unstored);

  Fusion fusion = Fusion::sum_rule({set}, samples.n_classes);
  const Outcomes outcomes = stacking.outcomes();
  fusion.log_priors.assign(outcomes.log_priors.begin(), outcomes.log_priors.end());
  fusion.link = Link::log;
  fusion.margin = solution.margin;
  fusion.nu = setting.nu;
  fusion.max_deviation = setting.max_deviation;
  fusion.report = solution.report;
  if (leaving.has_rows) {
    Vector lines(summed.sums.size());
    votes.sum_all(stacking.rows(), solution.weights, lines.data(), team);
    calibrate_features(stacking.split(lines)[0], summed.sums, outcomes, votes.n_pairs(),
                       defaults::kVoteTrust, true, fusion, team);
    fusion.fallback.weights = {1};  // Votes include their weights, which stay near 1.
  }
  Importances importances = normalised(votes.leads(solution.weights, leaving.costs));
  fusion.report.seconds.posteriors = clock.seconds();
  return {std::move(fusion), Layout::unnamed(set->n_columns(), samples.n_classes),
          std::move(importances)};
}

// One for each setting of the path.
std::vector<Calibrated> fit_dense_columns(const Part& part, const FeaturePlan::Block& block,
                                          const Samples& samples, const FusionOptions& options,
                                          const Vector& other_logits, const Stacking& stacking,
                                          Team& team) {
  require_memory(16 * static_cast<double>(part.data.x.rows * ssize(block.columns)),
                 "Reading the dense columns", "Use fewer.");
  Arena arena;
  const MatrixView x = take_cells(part.data.x, ColumnIndex(block.columns), arena);
  auto [summed, sums] =
      sum_features(x, samples, block.densities, options.link.value_or(Link::log), team);
  const std::array sets{other_logits, stacking.take(sums)};
  const LogLossFit joint = stacking.fit(sets, {}, team);
  const double alone = stacking.fit(std::span(sets).first(1), {}, team).loss;
  if ((joint.loss > (1 - defaults::kGainWorthItsCost) * alone &&
       rule("no LP for weak dense columns")) ||
      team.out_of_time()) {
    summed.fusion.temperature = 1 / std::max(joint.weights[1], 1e-12);
    summed.fusion.fallback.weights = {summed.fusion.temperature *
                                      stacking.fit(std::span(sets).last(1), {}, team).weights[0]};
    Vector logits = logits_of(sets[1], summed.fusion.temperature, {});
    return std::vector(options.path.size(), Calibrated{std::move(summed), std::move(logits)});
  }
  std::vector<Vector> fused;
  std::vector<Calibrated> all;
  for (FittedModel& model :
       fit_features(x, samples, block.densities, block.weights, options, team, &fused)) {
    Vector logits =
        logits_of(stacking.take(fused[all.size()]), model.fusion.temperature, model.fusion.offsets);
    all.push_back({std::move(model), std::move(logits)});
  }
  return all;
}

// The two LPs share no variable, so together they are one.
void add_report(const Report& other, Report& report) {
  report.objective += other.objective;
  report.lower_bound += other.lower_bound;
  report.gap = std::max(report.gap, other.gap);
  report.converged = report.converged && other.converged;
  if (!other.converged) report.status = other.status;
  report.core_rows += other.core_rows;
  report.core_weights += other.core_weights;
  report.n_fallbacks += other.n_fallbacks;
  using Seconds = Report::Seconds;
  for (const auto stage : {&Seconds::posteriors, &Seconds::prepare, &Seconds::screen,
                           &Seconds::refine, &Seconds::finish, &Seconds::certify})
    report.seconds.*stage += other.seconds.*stage;
}

// The votes are judged by their sum rule, which has seen no row. The densities' LP has, so they get
// no more weight than their own calibration allows.
void add_dense_columns(Calibrated& whole, const Calibrated& dense, Positions positions,
                       const Stacking& stacking, bool fits, Team& team) {
  FittedModel& model = whole.model;
  const std::array sets{whole.logits, dense.logits};
  LogLossFit joint{{1, 1}, Vector(model.fusion.n_classes)};
  if (fits) joint = stacking.fit(sets, {}, team);
  if (joint.weights[1] > 1)
    joint = stacking.fit(sets, std::array<std::optional<double>, 2>{std::nullopt, 1}, team);

  Fusion& fusion = model.fusion;
  const Fusion& added = dense.model.fusion;
  Vector weights;
  for (Index l = 0; l < fusion.n_classes; ++l) {
    for (const Fusion* each : std::array<const Fusion*, 2>{&fusion, &added})
      std::copy_n(&each->weights[l * each->n_sources()], each->n_sources(),
                  std::back_inserter(weights));
  }
  fusion.source_weights.resize(fusion.n_sources(), 1);
  for (double& weight : fusion.source_weights) weight *= joint.weights[0] / fusion.temperature;
  fusion.source_weights.resize(fusion.n_sources() + added.n_sources(),
                               joint.weights[1] / added.temperature);
  if (Vector& fallbacks = fusion.fallback.weights; !fallbacks.empty()) {
    // A set that the others make needless must still be able to stand in for them.
    if (fallbacks.size() == 1) fallbacks[0] = defaults::kLeastFallback / fusion.temperature;
    fallbacks[0] = std::max(fallbacks[0], fusion.source_weights[0]);
    for (const double weight : added.fallback.weights)
      fallbacks.push_back(defaults::kLeastFallback * weight / added.temperature);
    fallbacks.resize(fusion.sources.size() + 1);
  }
  fusion.sources.push_back(std::make_shared<DenseColumns>(
      positions, std::static_pointer_cast<const FeatureSources>(added.sources[0])));
  fusion.weights = std::move(weights);
  fusion.temperature = 1;
  Vector offsets = joint.offsets;
  add_scaled(joint.weights[0], fusion.offsets.data(), offsets.data(), ssize(fusion.offsets));
  add_scaled(joint.weights[1], added.offsets.data(), offsets.data(), ssize(added.offsets));
  fusion.offsets = std::move(offsets);
  add_report(added.report, fusion.report);

  Vector leads = model.importances.all();
  const double vote_lead = joint.weights[0] * stacking.lead(whole.logits);
  for (double& lead : leads) lead *= vote_lead;
  const double dense_lead = joint.weights[1] * stacking.lead(dense.logits);
  const Importances& own = dense.model.importances;
  for (Index c = 0; c < ssize(own.columns); ++c)
    leads[positions[own.columns[c]]] = dense_lead * own.shares[c];
  model.importances = normalised(std::move(leads));

  Vector sums(whole.logits.size());
  for (const Index m : {0, 1})
    add_scaled(joint.weights[m], sets[m].data(), sums.data(), ssize(sums));
  whole.logits = logits_of(std::move(sums), 1, joint.offsets);
}

}  // namespace

std::vector<FittedModel> fit_sparse_features(const Part& part, const FeaturePlan& plan,
                                             const Samples& samples, const FusionOptions& options,
                                             Team& team) {
  const Stopwatch clock;
  for_each_nonzero(part.data.x, [&](Index row, Index k, double value) {
    if (std::abs(value) > kLargestValue && index_of(row, samples.rows) >= 0)
      refuse_large_value(value, row, part.data.layout.columns[k]);
  });
  team.announce("posteriors", 0);
  const SummedVotes summed(part, samples, plan.voting, options, true, team);
  const Stacking& stacking = summed.stacking;
  const bool has_rows = summed.leaving.has_rows;
  team.announce("posteriors", 0.5);
  const double seconds = clock.seconds();

  std::vector<Calibrated> wholes;
  for (const FusionOptions::Choice asked : options.path) {
    const Setting setting = vote_setting(asked, *summed.votes, has_rows);
    wholes.push_back({weigh_votes(summed, setting, options, samples, team),
                      logits_of(summed.sums, 1, summed.fit.offsets)});
  }
  wholes.front().model.fusion.report.seconds.posteriors += seconds;
  for (const FeaturePlan::Block& block : plan.dense) {
    const std::vector<Calibrated> dense =
        fit_dense_columns(part, block, samples, options, wholes.front().logits, stacking, team);
    for (Index i = 0; i < ssize(wholes); ++i)
      add_dense_columns(wholes[i], dense[i], block.columns, stacking, has_rows, team);
  }
  std::vector<FittedModel> models;
  models.reserve(wholes.size());
  for (Calibrated& whole : wholes) models.push_back(std::move(whole.model));
  return models;
}

}  // namespace lindep
