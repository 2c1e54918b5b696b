#include "fit/kernels/pool_training.hpp"

#include <array>

#include "fit/defaults.hpp"
#include "fit/kernels/relevance.hpp"
#include "fit/kernels/ridge.hpp"
#include "numeric/dense.hpp"

namespace lindep {
namespace {

using defaults::kMaxExactRows;
using defaults::Recipe;

Index automatic_centres(Index n) {
  if (n <= kMaxExactRows) return n;
  const double same_time = std::sqrt(std::pow(kMaxExactRows, 3) / static_cast<double>(3 * n));
  return std::max(defaults::kLeastCentres, static_cast<Index>(same_time));
}

// Deals the samples from the classes in turn, each in a fixed random order. However many of the
// first become centres, a rare class then keeps its rows.
Samples dealt(const Samples& samples) {
  Indices order = up_to(samples.size());
  std::uint64_t state = 0;
  for (Index j = samples.size() - 1; j > 0; --j) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    std::swap(order[j], order[(state >> 33U) % (j + 1)]);
  }
  Indices counts(samples.n_classes);
  Indices turns(samples.size());
  for (const Index j : order) turns[j] = counts[samples.labels[j]]++;
  std::ranges::stable_sort(order, {}, [&](Index j) { return turns[j]; });
  Samples ordered = samples;
  ordered.rows = gather(samples.rows, order);
  ordered.labels = gather(samples.labels, order);
  ordered.weights = gather(samples.weights, order);
  const double mean = std::reduce(samples.weights.begin(), samples.weights.end()) /
                      static_cast<double>(samples.size());
  for (double& weight : ordered.weights) weight /= mean;
  return ordered;
}

// The share of the cells that are missing, in the rows that have the view.
double share_of_gaps(const Points& points, double n_missing) {
  const double n_present = std::reduce(points.present.begin(), points.present.end());
  const double n_absent = static_cast<double>(points.size()) - n_present;
  return std::max(n_missing - n_absent, 0.0) / std::max(n_present, 1.0);
}

// On few rows the members can miss a weak view's use. Its class means show it sooner: by chance, n
// times the total relevance has a chi-squared law. What lies well beyond that earns a little
// weight.
double least_skill(const Centres& centres, const Points& points, const Samples& samples) {
  const Vector& relevance = centres.metrics()[Pool::kFocused].weights;
  Vector weights = points.present;
  for (Index j = 0; j < samples.size(); ++j) weights[j] *= samples.weights[j];
  const double mass = std::reduce(weights.begin(), weights.end());
  if (mass == 0) return 0;
  const auto n_contrasts = static_cast<double>(samples.n_classes - 1);
  const double freedom = n_contrasts * static_cast<double>(points.n_dims);
  const double by_chance =
      (freedom + 3 * std::sqrt(2 * freedom)) * dot(weights, weights) / square(mass);
  return std::clamp((std::reduce(relevance.begin(), relevance.end()) - by_chance) / n_contrasts,
                    0.0, defaults::kMostSkillOfMeans);
}

// One view's part in a member's kernel.
struct Term {
  const Points* points;
  const Queries* held_out;
  const Centres* centres;
  double factor;
};

class RidgeTrainer {
 public:
  RidgeTrainer(const Samples& samples, const HoldOuts& sets, std::vector<Term> terms)
      : samples_(samples),
        sets_(sets),
        terms_(std::move(terms)),
        norms_(samples.size()),
        has_seen_(samples.n_classes) {
    for (const Term& term : terms_)
      add_scaled(term.factor, term.points->present.data(), norms_.data(), samples.size());
    for (Index j = 0; j < samples.size(); ++j) {
      if (norms_[j] == 0) continue;
      norms_[j] = 1 / std::sqrt(norms_[j]);
      has_seen_[samples.labels[j]] = 1;
    }
    const Index n = samples.n_classes;
    const double share = 1 / std::max(std::reduce(has_seen_.begin(), has_seen_.end(), 0.0), 1.0);
    targets_.resize(samples.size() * n);
    for (Index j = 0; j < samples.size(); ++j) {
      if (norms_[j] == 0) continue;
      for (Index l = 0; l < n; ++l) targets_[j * n + l] = -share * has_seen_[l];
      targets_[j * n + samples.labels[j]] += 1;
    }
  }

  // Adds a member to the pool, and its held-out scores.
  void train(Index view, Recipe recipe, Index n_rows, TrainedPool& trained, Team& team) const {
    const Index m = n_centres(recipe);
    const auto kernel = [&](Positions some, Index first, double* out, Index stride) {
      write_kernel(
          recipe, some, first, m, out, stride,
          [&](const Term& term, Callback<const Queries&, Index> use) {
            use(weigh(term.points->take(some), term.centres->metrics()[recipe.metric].weights), 0);
          });
    };
    const auto held_out_kernel = [&](Index begin, Index end, double* out) {
      write_kernel(recipe, Positions(sets_.samples).subspan(begin, end - begin), 0, m, out, m,
                   [&](const Term& term, Callback<const Queries&, Index> use) {
                     use(*term.held_out, begin);
                   });
    };
    RidgeProblem problem{m,
                         samples_.n_classes,
                         rows_per_block(m, n_dense_dims()),
                         recipe.ridge,
                         samples_.weights,
                         targets_,
                         kernel,
                         {}};
    if (recipe.metric == Pool::kFocused) problem.held_out_kernel.emplace(held_out_kernel);
    RidgeFit fit = fit_ridge(problem, sets_, team);
    for (Index e = 0; e < ssize(fit.coefficients); ++e) fit.coefficients[e] *= norms_[e % m];
    trained.pool.members.push_back(
        {view, recipe.metric, recipe.shape, std::move(fit.coefficients), has_seen_});
    trained.held_out.push_back(by_row(fit.held_out, n_rows));
  }

  // The share of the targets' variance that some held-out scores explain beyond chance.
  [[nodiscard]] double skill(const Vector& held_out) const {
    const Index n = samples_.n_classes;
    double mass = 0;
    double squared_weights = 0;
    std::array<double, 3> products{};  // Scores by scores, scores by targets, targets by targets.
    Vector scores(n);
    Vector targets(n);
    for (Index j = 0; j < samples_.size(); ++j) {
      const double* z = &held_out[samples_.rows[j] * n];
      const double* t = &targets_[j * n];
      if (std::isnan(*z)) continue;
      const double weight = samples_.weights[j];
      mass += weight;
      squared_weights += square(weight);
      products = {products[0] + weight * dot(z, z, n), products[1] + weight * dot(z, t, n),
                  products[2] + weight * dot(t, t, n)};
      add_scaled(weight, z, scores.data(), n);
      add_scaled(weight, t, targets.data(), n);
    }
    const double covariance = products[1] - dot(scores, targets) / mass;
    const double variances =
        (products[0] - dot(scores, scores) / mass) * (products[2] - dot(targets, targets) / mass);
    if (!(covariance > 0 && variances > 0)) return 0;
    const double n_values = square(mass) / squared_weights * static_cast<double>(n - 1);
    return std::max(square(covariance) / variances - defaults::kSkillByChance / n_values, 0.0);
  }

  [[nodiscard]] bool sees_all(const Vector& priors) const {
    return std::ranges::equal(has_seen_, priors,
                              [](int seen, double prior) { return seen == 1 || prior == 0; });
  }

 private:
  [[nodiscard]] Index n_dense_dims() const {
    Index n = 0;
    for (const Term& term : terms_) n += term.points->is_sparse ? 0 : term.points->n_dims;
    return n;
  }

  // A linear kernel's rank is at most its dimensions, so a few times as many centres span it.
  [[nodiscard]] Index n_centres(Recipe recipe) const {
    const Index all = terms_.front().centres->points().size();
    Index enough = 256;
    for (const Term& term : terms_) enough += 2 * term.points->n_dims;
    return recipe.shape == Shape::linear && 2 * enough < all ? enough : all;
  }

  // `with_queries(term, use)` calls `use` with the term's queries, and the place of `some` in them.
  void write_kernel(Recipe recipe, Positions some, Index first, Index end, double* out,
                    Index stride,
                    Callback<const Term&, Callback<const Queries&, Index>> with_queries) const {
    const Index count = ssize(some);
    const Buffer<double> products(count * (end - first));
    for (Index i = 0; i < count; ++i) std::fill_n(out + i * stride, end - first, 0.0);
    for (const Term& term : terms_) {
      with_queries(term, [&](const Queries& queries, Index begin) {
        const Centres::Block block{queries, recipe.metric, begin, begin + count, first, end};
        term.centres->products(block, products.data());
        term.centres->add_kernel(block, products.data(), recipe.shape, term.factor, out, stride);
      });
    }
    for (Index i = 0; i < count && terms_.size() > 1; ++i) {
      const double norm = norms_[some[i]];
      for (Index j = first; j < end; ++j) out[i * stride + j - first] *= norm * norms_[j];
    }
  }

  // The mean over each row's scored entries.
  [[nodiscard]] Vector by_row(const Vector& by_entry, Index n_rows) const {
    const Index n = samples_.n_classes;
    Vector means(n_rows * n);
    Vector counts(n_rows);
    for (Index e = 0; e < ssize(sets_.samples); ++e) {
      const Index j = sets_.samples[e];
      if (!sets_.is_scored[e] || norms_[j] == 0) continue;
      add_scaled(1, &by_entry[e * n], &means[samples_.rows[j] * n], n);
      ++counts[samples_.rows[j]];
    }
    for (Index i = 0; i < n_rows; ++i) {
      for (Index l = 0; l < n; ++l) means[i * n + l] *= counts[i] > 0 ? 1 / counts[i] : NAN;
    }
    return means;
  }

  const Samples& samples_;
  const HoldOuts& sets_;
  std::vector<Term> terms_;
  Vector norms_;  // One over the root of the factors of the terms that a sample has; or zero.
  std::vector<std::uint8_t> has_seen_;
  Vector targets_;
};

}  // namespace

PoolPlan plan_pool(const MatrixView& x, const Samples& samples, const PoolOptions& options,
                   Team& team) {
  PoolPlan plan{dealt(samples), options.max_centres > 0
                                    ? std::min(options.max_centres, samples.size())
                                    : automatic_centres(samples.size())};
  double n_values = 0;
  double widest = 0;
  for (const Indices& columns : options.views) {
    const EmbeddingPlan& view = plan.views.emplace_back(
        plan_embedding(RowReader(x), plan.samples.rows, columns, options.is_categorical, team));
    n_values += view.embedding.is_words ? 2 * view.n_values : view.n_values;
    widest = std::max(widest, static_cast<double>(view.embedding.columns.size()));
  }
  const auto n = static_cast<double>(samples.size());
  const auto n_classes = static_cast<double>(samples.n_classes);
  const auto m = static_cast<double>(plan.n_centres);
  const auto n_members = static_cast<double>(2 * options.views.size() + 2);
  double n_entries = options.splits.empty() ? n : 0;
  for (const Split& split : options.splits)
    n_entries += std::max(n - static_cast<double>(split.train.size()), 0.0);
  const double points = n_values * (1 + n_entries / n) + widest * (n_classes + 8 * team.size());
  const double systems = 3 * square(m) + 1024 * m * team.size();
  const double scores = n_classes * (n_members * static_cast<double>(x.rows) + n_entries + 3 * n);
  plan.kept_bytes = sizeof(double) * m * (n_values / n + n_members * n_classes);
  plan.working_bytes = sizeof(double) * (points + systems + scores);
  return plan;
}

double pool_operations(const PoolPlan& plan, Index n_rows) {
  const auto n = static_cast<double>(n_rows);
  const auto m = static_cast<double>(automatic_centres(n_rows));
  double total = 0;
  for (const EmbeddingPlan& view : plan.views) {
    const double width = view.n_values / static_cast<double>(plan.samples.size());
    total += n * (300 * width + m * (3 * width + 200 + (m < n ? 2 * m : m)));
  }
  return total;
}

TrainedPool train_pool(const MatrixView& x, const PoolPlan& plan, const PoolOptions& options,
                       Team& team) {
  team.announce("kernels", 0);
  const Samples& samples = plan.samples;
  const Index n_views = ssize(options.views);
  const Index m = plan.n_centres;
  TrainedPool trained;
  Pool& pool = trained.pool;
  pool.n_inputs = x.columns;
  pool.priors = samples.class_totals();
  for (double& prior : pool.priors) prior /= static_cast<double>(samples.size());

  std::vector<Points> points;
  points.reserve(n_views);
  for (const EmbeddingPlan& view : plan.views) {
    pool.views.push_back({view.embedding, nullptr});
    points.push_back(fit_embedding(pool.views.back().embedding, RowReader(x), samples.rows, team));
  }
  const HoldOuts sets = options.splits.empty() ? hold_out_groups(options.groups, samples, points)
                                               : hold_out_folds(options.splits, samples, x.rows);

  std::vector<Queries> held_out(n_views);
  std::vector<Term> terms;
  terms.reserve(n_views);
  Vector skills;
  Vector completeness;  // A view that some class never has would count against that class.
  for (Index v = 0; v < n_views; ++v) {
    team.announce("kernels", static_cast<double>(v) / static_cast<double>(n_views + 1));
    Relevance relevance = fit_relevance(points[v], samples, sets, team);
    held_out[v] = std::move(relevance.held_out);
    std::vector metrics{scaled_metric(std::move(relevance.weights), points[v]),
                        scaled_metric(broad_weights(points[v]), points[v])};
    // If every row is a centre, the points are kept only once.
    const bool keeps_all = m == samples.size();
    const auto centres = std::make_shared<Centres>(
        keeps_all ? std::move(points[v]) : points[v].take(up_to(m)), std::move(metrics));
    pool.views[v].centres = centres;
    terms.push_back({keeps_all ? &centres->points() : &points[v], &held_out[v], centres.get(), 1});
    const RidgeTrainer trainer(samples, sets, {terms.back()});
    double skill = least_skill(*centres, *terms.back().points, samples);
    for (const Recipe recipe : defaults::kOfOneView) {
      trainer.train(v, recipe, x.rows, trained, team);
      skill = std::max(skill, trainer.skill(trained.held_out.back()));
    }
    completeness.push_back(trainer.sees_all(pool.priors) ? 1 : 0);
    skills.push_back(skill * completeness.back());
  }

  team.announce("kernels", static_cast<double>(n_views) / static_cast<double>(n_views + 1));
  if (std::ranges::max(skills) == 0)
    skills = std::ranges::max(completeness) > 0 ? completeness : Vector(n_views, 1);
  const double total = std::reduce(skills.begin(), skills.end());
  for (Index v = 0; v < n_views; ++v)
    terms[v].factor = pool.views[v].joint_weight = skills[v] / total;
  double missing_share = 0;
  for (Index v = 0; v < n_views; ++v)
    missing_share += terms[v].factor * share_of_gaps(*terms[v].points, plan.views[v].n_missing);
  std::erase_if(terms, [](const Term& term) { return term.factor == 0; });
  const RidgeTrainer trainer(samples, sets, std::move(terms));
  for (Recipe recipe : defaults::kOfAllViews) {
    recipe.ridge += recipe.ridge_per_gap * missing_share;
    trainer.train(Pool::kJoint, recipe, x.rows, trained, team);
  }
  return trained;
}

}  // namespace lindep
