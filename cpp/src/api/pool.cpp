#include "api/pool.hpp"

#include "api/blend.hpp"
#include "api/lcdm.hpp"
#include "base/memory.hpp"
#include "fusion/calibration.hpp"

namespace lindep {
namespace {

bool has_scores(Values row) {
  return !std::ranges::all_of(row, [](double p) { return std::isnan(p); });
}

void check_pool_options(const MatrixView& x, const PoolOptions& options) {
  const auto is_column = [&](Index column) { return 0 <= column && column < x.columns; };
  require(!options.views.empty(), "there are no views");
  for (const Indices& view : options.views)
    require(!view.empty() && std::ranges::all_of(view, is_column),
            "a view has no columns, or one that X lacks");
  require(std::ranges::all_of(options.categorical, is_column), "X lacks a categorical column");
  require(options.groups.empty() || ssize(options.groups) == x.rows, "X has ", x.rows,
          " rows, but there are ", options.groups.size(), " groups");
}

// Sets the temperature of least log loss over the classes that the member has seen, and the spread.
void calibrate_member(Pool::Member& member, const Vector& held_out, const Samples& samples) {
  const Index n = samples.n_classes;
  Indices places(n);
  std::exclusive_scan(member.has_seen.begin(), member.has_seen.end(), places.begin(), 0);
  Indices rows;
  Indices labels;
  Vector weights;
  for (Index j = 0; j < samples.size(); ++j) {
    if (std::isnan(held_out[samples.rows[j] * n])) continue;
    rows.push_back(samples.rows[j]);
    labels.push_back(places[samples.labels[j]]);
    weights.push_back(samples.weights[j]);
  }
  const Index n_seen = std::ranges::count(member.has_seen, 1);
  if (rows.empty() || n_seen < 2) return;
  Vector by_class;
  double squares = 0;
  for (Index l = 0; l < n; ++l) {
    if (member.has_seen[l] == 0) continue;
    double sum = 0;
    for (const Index row : rows) {
      sum += by_class.emplace_back(held_out[row * n + l]);
      squares += square(by_class.back());
    }
    squares -= square(sum) / static_cast<double>(rows.size());
  }
  member.temperature = fit_temperature(by_class, labels, weights, Vector(n_seen));
  member.spread = std::sqrt(std::max(squares, 0.0) / static_cast<double>(samples.size() * n)) /
                  member.temperature;
}

// A class of one row or one group has no held-out scores. Its fitted ones stand in: they flatter
// it, but without any the blend would know neither its prior nor its scale.
void fill_in_lone_classes(const Pool& pool, const MatrixView& x, const Samples& samples,
                          double* held_out, Team& team) {
  const Index width = ssize(pool.members) * samples.n_classes;
  std::vector<bool> is_lone(samples.n_classes);
  for (const Index label : samples.labels) is_lone[label] = true;
  for (Index j = 0; j < samples.size(); ++j) {
    if (has_scores({held_out + samples.rows[j] * width, static_cast<std::size_t>(width)}))
      is_lone[samples.labels[j]] = false;
  }
  if (std::find(is_lone.begin(), is_lone.end(), true) == is_lone.end()) return;
  Vector fitted(x.rows * width);
  pool.probabilities(x, fitted.data(), team);
  for (Index j = 0; j < samples.size(); ++j) {
    const Index at = samples.rows[j] * width;
    if (is_lone[samples.labels[j]]) std::copy_n(&fitted[at], width, held_out + at);
  }
}

}  // namespace

std::shared_ptr<const Pool> fit_pool(const MatrixView& x, const Samples& samples,
                                     const PoolOptions& options, double* held_out, Team& team) {
  validate(x);
  check_pool_options(x, options);
  TrainedPool trained = train_pool(x, samples, options, team);
  const Index n = samples.n_classes;
  const Index n_members = ssize(trained.pool.members);
  team.run(n_members, static_cast<double>(50 * n_members * x.rows * n), [&](Index k, int) {
    Pool::Member& member = trained.pool.members[k];
    calibrate_member(member, trained.held_out[k], samples);
    for (Index i = 0; i < x.rows; ++i) {
      double* line = held_out + (i * n_members + k) * n;
      std::copy_n(&trained.held_out[k][i * n], n, line);
      if (!std::isnan(*line)) trained.pool.to_probabilities(member, line);
    }
  });
  if (options.splits.empty()) fill_in_lone_classes(trained.pool, x, samples, held_out, team);
  return std::make_shared<Pool>(std::move(trained.pool));
}

Fusion fit_pool_and_fuse(const MatrixView& x, const Samples& samples,
                         const PoolOptions& pool_options, const FusionOptions& options,
                         Team& team) {
  const Fuser checked(samples, options);
  const Index n_members = pool_size(ssize(pool_options.views));
  const Index width = n_members * samples.n_classes;
  require_memory(static_cast<double>(x.rows * width) * sizeof(double), "The members' probabilities",
                 "Use fewer rows or views.");
  Vector held_out(x.rows * width);
  auto pool = fit_pool(x, samples, pool_options, held_out.data(), team);

  // The rows that no member has scored are left out.
  Indices labels(x.rows);
  Vector weights(x.rows);
  for (Index j = 0; j < samples.size(); ++j) {
    const Index row = samples.rows[j];
    labels[row] = samples.labels[j];
    weights[row] = has_scores(Values(&held_out[row * width], width)) ? samples.weights[j] : 0;
  }
  const Samples scored(x.rows, labels, samples.n_classes, weights);
  const MatrixView probabilities = row_major(held_out.data(), x.rows, width);
  const std::vector<Output> outputs(n_members, {OutputKind::probabilities});
  auto fusions = options.link || !checked.chooses_deviation()
                     ? fit_scores(probabilities, scored, options, team, SourcePriors::fitted)
                     : fit_outputs(probabilities, scored, outputs, options, team);
  return behind_pool(std::move(fusions.front()), std::move(pool));
}

Fusion behind_pool(Fusion fusion, std::shared_ptr<const Pool> pool) {
  require(!fusion.pool && !fusion.densities() && fusion.n_sources() == ssize(pool->members) &&
              fusion.n_inputs() == fusion.n_sources() * pool->n_classes(),
          "the combiner does not match the pool");
  Vector factors(fusion.n_sources());
  for (Index k = 0; k < ssize(factors); ++k) {
    for (Index l = 0; l < fusion.n_classes; ++l) factors[k] += fusion.factor(l, k);
  }
  fusion.importances = pool->column_importances(factors);
  const double total = std::reduce(fusion.importances.begin(), fusion.importances.end());
  for (double& importance : fusion.importances) importance /= total > 0 ? total : 1;
  fusion.pool = std::move(pool);
  return fusion;
}

}  // namespace lindep
