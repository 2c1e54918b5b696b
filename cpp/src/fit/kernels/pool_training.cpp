#include "fit/kernels/pool_training.hpp"

#include "fit/defaults.hpp"
#include "fit/fusion/source_weights.hpp"
#include "fit/kernels/ranks.hpp"
#include "fit/kernels/ridge.hpp"
#include "fit/kernels/sharp.hpp"
#include "fit/kernels/view_kernels.hpp"
#include "model/gaps.hpp"
#include "numeric/moments.hpp"
#include "numeric/vectors.hpp"

namespace lindep {
namespace {

// The mean of d over all pairs is twice the mean <x, x>, less twice that of the mean point.
Metric scaled_metric(Vector weights, const Points& points, bool is_cosine) {
  const double share =
      1 / std::max(std::reduce(points.present, points.present + points.size, 0.0), 1.0);
  Vector mean(points.n_dims);
  double spread = 0;
  for (Index i = 0; i < points.size; ++i) {
    const double length = squared_length(points, i, weights);
    const double unit = is_cosine ? to_unit(length) : 1;
    spread += share * length * square(unit);
    if (points.is_sparse()) {
      points.for_each(i, [&](Index k, Index at) { mean[k] += share * unit * points.values[at]; });
    } else {
      add_scaled(share, points.values + points.start(i), mean.data(), points.n_dims);
    }
  }
  for (Index k = 0; k < points.n_dims; ++k) spread -= weights[k] * square(mean[k]);
  return {std::move(weights), spread > 1e-12 ? 1 / (2 * spread) : 1};
}

// On few rows the members can miss a weak view's use. Its class means show it sooner: by chance, n
// times the total relevance has a chi-squared law. What lies well beyond that earns a little
// weight.
double least_skill(const Vector& relevance, const Points& points, const Samples& samples) {
  Vector weights = samples.weights;
  for (Index j = 0; j < samples.size(); ++j) weights[j] *= points.present[j];
  const double mass = std::reduce(weights.begin(), weights.end());
  if (mass == 0) return 0;
  const auto n_contrasts = static_cast<double>(samples.n_classes - 1);
  const double freedom = n_contrasts * static_cast<double>(points.n_dims);
  const double by_chance =
      (freedom + 3 * std::sqrt(2 * freedom)) * dot(weights, weights) / square(mass);
  return std::clamp((std::reduce(relevance.begin(), relevance.end()) - by_chance) / n_contrasts,
                    0.0, defaults::kMostSkillOfMeans);
}

// The share of the classes' variance that some held-out scores explain beyond chance.
double skill_of(const Vector& held_out, const Samples& samples) {
  const Index n = samples.n_classes;
  double mass = 0, squared_weights = 0, squares = 0, own = 0;
  Vector scores(n), totals(n);
  for (Index j = 0; j < ssize(held_out) / n; ++j) {
    const double* z = &held_out[j * n];
    if (std::isnan(*z)) continue;
    const double weight = samples.weights[j];
    mass += weight;
    squared_weights += square(weight);
    squares += weight * dot(z, z, n);
    own += weight * z[samples.labels[j]];
    add_scaled(weight, z, scores.data(), n);
    totals[samples.labels[j]] += weight;
  }
  const double covariance = own - dot(scores, totals) / mass;
  const double variances =
      (squares - dot(scores, scores) / mass) * (mass - dot(totals, totals) / mass);
  if (!(covariance > 0 && variances > 0)) return 0;
  const double n_values = square(mass) / squared_weights * static_cast<double>(n - 1);
  return std::max(square(covariance) / variances - defaults::kSkillByChance / n_values, 0.0);
}

// The members were fitted to the training rows' gaps, and so suit as many, and a few more.
void tolerate_usual_gaps(Pool& pool, const MatrixView& x, const Samples& samples) {
  const Index count = std::min(samples.size(), defaults::kPilotRows);
  std::vector shares(pool.views.size() + 1, Vector(count));
  Vector cells(x.columns), lacking(pool.views.size());
  for (Index j = 0; j < count; ++j) {
    if (!has_gaps(x, samples.rows[j])) continue;
    for (Index v = 0; v < ssize(lacking); ++v) {
      lacking[v] = pool.views[v].lacking(x, samples.rows[j], cells.data());
      shares[v][j] =
          lacking[v] < 1 - 1e-9 ? lacking[v] : 0;  // An absent view has no member to suit.
    }
    shares.back()[j] = pool.joint_lacking(lacking.data());
  }
  const auto tolerated = [&](Vector& own) {
    std::ranges::sort(own);
    return own[count - 1 - count / 20] + (rule("refit for gaps") ? defaults::kToleratedGaps : 1);
  };
  for (Index v = 0; Pool::View& view : pool.views) view.tolerated = tolerated(shares[v++]);
  pool.joint_tolerated = tolerated(shares.back());
}

template <class Real>
class PoolTraining {
 public:
  PoolTraining(const MatrixView& x, const Part& part, const PoolPlan& plan, Team& team)
      : x_(x),
        part_(part),
        plan_(plan),
        samples_(plan.samples),
        sets_(hold_out(part, samples_)),
        team_(team),
        points_(plan.views.size()),
        relevances_(plan.views.size()),
        products_(plan.views.size()) {
    Pool& pool = trained_.pool;
    pool.n_inputs = x.columns;
    pool.is_single = std::is_same_v<Real, float>;
    pool.priors = samples_.class_shares();
    pool.members = plan.members;
    pool.views.resize(plan.views.size());
    for (Index v = 0; v < ssize(plan.views); ++v) {
      if (plan.views[v].sharpens < 0) set_view(v, plan.views[v].view);
    }
  }

  TrainedPool train() && {
    const Index n = samples_.size();
    std::vector<Index> counts(plan_.members.size(), count_centres(n, plan_.max_centres));
    if (n > 2 * defaults::kPilotRows && plan_.max_centres == 0 && counts.size() > 1 &&
        rule("pilot"))
      counts = counts_by_pilot();
    train_members(n, sets_, counts);
    for (Index k = 0; k < ssize(counts); ++k) {
      if (plan_.members[k].shape == Shape::sharp_gaussian)
        train_sharp_member(k, count_centres(n, plan_.max_centres));
    }
    measure_distances();
    drop_unused_centres();
    Index n_centres = 0;
    for (const Pool::View& view : trained_.pool.views)
      n_centres = std::max(n_centres, view.centres->size());
    trained_.pool.labels.assign(samples_.labels.begin(), samples_.labels.begin() + n_centres);
    trained_.pool.prepare();
    tolerate_usual_gaps(trained_.pool, x_, samples_);
    return std::move(trained_);
  }

 private:
  struct Term {
    Index view;
    double factor;
  };

  // Any `weights` are those of its only metric.
  void set_view(Index v, Pool::View view, Vector weights = {}) {
    team_.poll();
    const Points& points = points_[v] =
        view.embedding->embed(x_, view.columns, samples_.rows, arena_);
    // The members are fitted to the very points that the model keeps.
    const float step =
        has_16_bits(*view.embedding, trained_.pool.is_single) ? round_to_16_bits(points) : 0;
    std::vector<Metric> metrics;
    if (!weights.empty()) {
      metrics = {scaled_metric(std::move(weights), points, false)};
    } else if (view.embedding->form() == Embedding::Form::ranks) {
      LearntKernel learnt = learn_kernel(points, *view.embedding, samples_, sets_, team_);
      learnt_ridge_ = learnt.ridge;
      metrics = {{std::move(learnt.weights), 1}};
    } else {
      const bool is_cosine = view.embedding->form() == Embedding::Form::words;
      metrics = {
          scaled_metric(relevances_[v].emplace(points, samples_).weights(), points, is_cosine)};
      if (std::ranges::any_of(plan_.members, [&](const Pool::Member& member) {
            return member.metric == Pool::kBroad && plan_.reads(member, v);
          }))
        metrics.push_back(scaled_metric(Vector(points.n_dims, 1), points, is_cosine));
    }
    view.centres = std::make_shared<Centres>(points.slice(0, plan_.most_centres()), *view.embedding,
                                             std::move(metrics), step);
    trained_.pool.views[v] = std::move(view);
  }

  // Whether a set of rows changes the relevance too little to favour itself. With w the relevance
  // of n rows, a row draws nearer to its own class by about 2 sum(w) / n. That is little if the
  // rows are many for each dimension, or beside what the classes truly share: sum(w (w - what
  // chance gives)).
  [[nodiscard]] bool is_steady(Index v) const {
    const auto n_sets = static_cast<double>(samples_.size() * sets_.n_sets()) /
                        static_cast<double>(std::max(ssize(sets_.samples), samples_.size()));
    const Vector& w = trained_.pool.views[v].centres->metrics()[Pool::kFocused].weights;
    const double total = std::reduce(w.begin(), w.end());
    const double shared = dot(w, w) - total * static_cast<double>(samples_.n_classes - 1) / n_sets;
    const double bias =
        std::min(static_cast<double>(points_[v].n_dims),
                 shared > 0 && !points_[v].is_sparse() ? 2 * total / shared : HUGE_VAL);
    return trained_.pool.is_single && bias < defaults::kNegligibleBias * n_sets;
  }

  void set_products(Index v, const HoldOuts& sets, Index n, const std::vector<Index>& counts) {
    std::array<Index, 2> ends{};
    Index n_readers = 0;
    for (Index k = 0; k < ssize(counts); ++k) {
      if (!plan_.reads(plan_.members[k], v)) continue;
      ends[plan_.members[k].metric] = std::max(ends[plan_.members[k].metric], counts[k]);
      ++n_readers;
    }
    const auto& relevance = relevances_[v];
    const bool refits = relevance && ends[Pool::kFocused] > 0 && !is_steady(v);
    products_[v] = std::make_unique<ViewProducts<Real>>(
        trained_.pool.views[v], points_[v], refits ? &relevance.value() : nullptr, sets, n,
        n_readers > 1 ? ends : std::array<Index, 2>{}, team_);
  }

  void train_sharp_member(Index k, Index m) {
    const Index v = plan_.members[k].view;
    const Index whole = plan_.views[v].sharpens;
    const auto train_without = [&](const HoldOuts& fold) {
      auto [view, weights] = sharpened(trained_.pool.views[whole],
                                       relevances_[whole]->weights_without(fold.samples), samples_);
      set_view(v, std::move(view), std::move(weights));
      set_products(v, fold, samples_.size(), {});
      train_member(k, {{v, 1}}, samples_.size(), fold, m, 0);
    };
    const HoldOuts folds = hold_out_in_folds(part_, samples_);
    Vector sums(samples_.size() * samples_.n_classes), counts(sums.size());
    for (Index s = 0; s < folds.n_sets(); ++s) {
      const Arena::Scope scope(arena_);
      train_without(folds.only(s));
      for (Index e = 0; const double score : trained_.held_out[k]) {
        sums[e] += std::isnan(score) ? 0 : score;
        counts[e++] += std::isnan(score) ? 0 : 1;
      }
    }
    train_without({});
    std::ranges::transform(sums, counts, trained_.held_out[k].begin(), std::divides());
  }

  std::vector<Index> counts_by_pilot() {
    const Index n = defaults::kPilotRows;
    const Index n_classes = samples_.n_classes;
    train_members(n, sets_.among_first(n), std::vector<Index>(plan_.members.size(), n));
    for (Vector& scores : trained_.held_out)
      std::ranges::replace_if(scores, [](double z) { return std::isnan(z); }, 0);
    const Vector equal_priors(n_classes);
    const Outcomes outcomes{Positions(samples_.labels).first(n), Values(samples_.weights).first(n),
                            equal_priors};
    std::vector<HeldOutSource> sources;
    for (Vector& scores : trained_.held_out) {
      const double spread = std::sqrt(dot(scores, scores) / static_cast<double>(scores.size()));
      scores = leads_of(ClassScores::by_row(scores, n_classes), outcomes);
      sources.push_back({scores, spread});
    }
    Vector shares = fit_source_weights(sources, outcomes, ssize(sources), team_).weights;
    for (Index k = 0; k < ssize(shares); ++k) shares[k] *= sources[k].spread;

    Indices order = up_to(ssize(shares));
    std::ranges::stable_sort(order, std::greater(), [&](Index k) { return shares[k]; });
    const Index n_joined = std::ranges::count(plan_.views, false, &EmbeddedView::is_extra);
    const double demand = learnt_ridge_ > 0 && rule("centres by noise")
                              ? std::cbrt(defaults::kUsualRidge / learnt_ridge_)
                              : 1;
    const Index most = count_centres(
        samples_.size(), 0, std::clamp(demand, defaults::kLeastDemand, defaults::kMostDemand));
    std::vector<Index> counts(shares.size());
    for (Index rank = 0; const Index k : order) {
      // The Laplace kernel is the least smooth, so it gains the most from more centres.
      const bool is_rough = plan_.members[k].shape == Shape::laplace && shares[k] > 0;
      const bool leads =
          rank++ <= n_joined && shares[k] >= defaults::kLeadingShare * shares[order[0]];
      counts[k] = is_rough || leads ? most : round_up(most / defaults::kLesserCentres, kPanelWidth);
    }
    return counts;
  }

  // On the first n samples, with so many centres for each member.
  void train_members(Index n, const HoldOuts& sets, const std::vector<Index>& counts) {
    Pool& pool = trained_.pool;
    const Index n_views = ssize(pool.views);
    trained_.held_out.assign(pool.members.size(), Vector(n * samples_.n_classes));
    Vector skills(n_views);
    // A view that some class never has would count against that class.
    Indices joinable, complete;
    for (std::int32_t v = 0; v < n_views; ++v) {
      team_.announce("kernels", static_cast<double>(v) / static_cast<double>(n_views + 1));
      if (plan_.views[v].sharpens >= 0) continue;
      set_products(v, sets, n, counts);
      pool.views[v].joint_weight = 0;
      if (rule("skill of class means"))
        skills[v] = least_skill(pool.views[v].centres->metrics()[Pool::kFocused].weights,
                                points_[v], samples_);
      bool sees_all = false;
      for (Index k = 0; k < ssize(pool.members); ++k) {
        if (pool.members[k].view != v) continue;
        train_member(k, {{v, 1}}, n, sets, counts[k], 0);
        skills[v] = std::max(skills[v],
                             rule("views by skill") ? skill_of(trained_.held_out[k], samples_) : 1);
        sees_all =
            std::ranges::equal(pool.members[k].has_seen, pool.priors,
                               [](int seen, double prior) { return seen == 1 || prior == 0; });
      }
      if (!plan_.views[v].is_extra) (sees_all ? complete : joinable).push_back(v);
    }

    team_.announce("kernels", static_cast<double>(n_views) / static_cast<double>(n_views + 1));
    if (!complete.empty()) joinable = complete;
    Vector shares = gather(skills, joinable);
    if (complete.empty() || std::ranges::max(shares) == 0) std::ranges::fill(shares, 1);
    const double total = std::reduce(shares.begin(), shares.end());
    for (Index i = 0; i < ssize(joinable); ++i)
      pool.views[joinable[i]].joint_weight = shares[i] / total;
    std::vector<Term> terms;
    double missing_share = 0;
    for (Index v = 0; v < n_views; ++v) {
      const double weight = pool.views[v].joint_weight;
      if (weight == 0) continue;
      terms.push_back({v, weight});
      const double n_present =
          std::reduce(points_[v].present, points_[v].present + samples_.size(), 0.0);
      missing_share +=
          weight *
          std::max(plan_.views[v].n_missing + n_present - static_cast<double>(samples_.size()),
                   0.0) /
          std::max(n_present, 1.0);
    }
    for (Index k = 0; k < ssize(pool.members); ++k) {
      if (pool.members[k].view == Pool::kJoint)
        train_member(k, terms, n, sets, counts[k], missing_share);
    }
  }

  void train_member(Index k, const std::vector<Term>& terms, Index n, const HoldOuts& sets, Index m,
                    double missing_share) {
    Pool::Member& member = trained_.pool.members[k];
    const Index n_classes = samples_.n_classes;
    Vector norms(n);  // One over the root of the factors of the terms that a sample has; or zero.
    Index block = 192;
    Index rank = 0;
    bool changes = false;
    for (const auto [v, factor] : terms) {
      add_scaled(factor, points_[v].present, norms.data(), n);
      block = std::min(block, products_[v]->block());
      rank += points_[v].n_dims;
      changes =
          changes || (member.metric == Pool::kFocused && products_[v]->changes_when_held_out());
    }
    // A linear kernel's rank is at most its dimensions, so a few times as many centres span it.
    if (const Index enough = 64 + 2 * rank; member.shape == Shape::linear && 2 * enough < m)
      m = enough;
    member.has_seen.assign(n_classes, 0);
    for (Index j = 0; j < n; ++j) {
      norms[j] = to_unit(norms[j]);
      if (norms[j] > 0) member.has_seen[samples_.labels[j]] = 1;
    }
    const double share =
        1 / std::max(std::reduce(member.has_seen.begin(), member.has_seen.end(), 0.0), 1.0);
    Vector targets(n * n_classes);
    for (Index j = 0; j < n; ++j) {
      for (Index l = 0; l < n_classes && norms[j] > 0; ++l)
        targets[j * n_classes + l] = (l == samples_.labels[j] ? 1 : 0) - share * member.has_seen[l];
    }

    const bool is_uneven = std::ranges::any_of(norms, [](double norm) { return norm > 1 + 1e-12; });
    const auto write = [&](Positions some, Index first_entry, Index first, Real* out, Index stride,
                           Arena& arena) {
      for (Index i = 0; i < ssize(some); ++i) std::fill_n(out + i * stride, m - first, Real{0});
      for (const auto [v, factor] : terms)
        products_[v]->add(member, factor, some, first_entry, first, m, out, stride, arena);
      for (Index i = 0; i < ssize(some) && is_uneven; ++i) {
        for (Index j = first; j < m; ++j)
          out[i * stride + j - first] *= static_cast<Real>(norms[some[i]] * norms[j]);
      }
    };
    const auto kernel = [&](Positions some, Index first, Real* out, Index stride, Arena& arena) {
      write(some, -1, first, out, stride, arena);
    };
    const auto held_out_kernel = [&](Index begin, Index end, Real* out, Arena& arena) {
      write(Positions(sets.samples).subspan(begin, end - begin), begin, 0, out, m, arena);
    };
    const auto& recipe =
        *std::ranges::find(defaults::kKernelRecipes, member.shape, &defaults::KernelRecipe::shape);
    const double ridge = member.shape == Shape::laplace
                             ? learnt_ridge_
                             : recipe.ridge + (missing_share > 0 && rule("ridge for gaps")
                                                   ? recipe.ridge_per_gap * missing_share
                                                   : 0);
    RidgeProblem<Real> problem{m,       n_classes, block, ridge, Values(samples_.weights).first(n),
                               targets, kernel,    {}};
    if (changes) problem.held_out_kernel.emplace(held_out_kernel);
    RidgeFit fit = fit_ridge(problem, sets, team_);
    for (Index e = 0; e < ssize(fit.coefficients); ++e) fit.coefficients[e] *= norms[e % m];
    member.coefficients = std::move(fit.coefficients);

    // The mean over each sample's scored entries.
    Vector& means = trained_.held_out[k] = Vector(n * n_classes);
    Vector n_entries(n);
    for (Index e = 0; e < ssize(sets.samples); ++e) {
      const Index j = sets.samples[e];
      if (!sets.is_scored[e] || norms[j] == 0) continue;
      add_scaled(1, &fit.held_out[e * n_classes], &means[j * n_classes], n_classes);
      ++n_entries[j];
    }
    for (Index j = 0; j < n; ++j) {
      for (Index l = 0; l < n_classes; ++l)
        means[j * n_classes + l] *= n_entries[j] > 0 ? 1 / n_entries[j] : NAN;
    }
  }

  // Of the first entries, from the nearest centre outside their set.
  void measure_distances() {
    const Index count = std::min(ssize(sets_.samples), defaults::kPilotRows / 2);
    Vector sums(count), masses(count);
    for (Index v = 0; v < ssize(points_); ++v) {
      Pool::View& view = trained_.pool.views[v];
      const auto [kernel, m] = trained_.pool.nearness(v);
      if (m == 0) continue;
      const Arena::Scope scope(arena_);
      Real* lines = arena_.zeros<Real>(count * m);
      products_[v]->add(kernel, 1, Positions(sets_.samples).first(count),
                        kernel.metric == Pool::kFocused ? 0 : -1, 0, m, lines, m, arena_);
      Vector distances(count, NAN);
      for (Index e = 0, s = 0; e < count; ++e) {
        while (sets_.starts[s + 1] <= e) ++s;
        const std::span line(lines + e * m, m);
        for (const Index j : sets_.set(s)) {
          if (j < m) line[j] = 0;
        }
        if (const double most = std::ranges::max(line); most > 0)
          distances[e] = Pool::distance_of(kernel, most);
      }
      std::tie(view.usual_distance, view.distance_deviation) = mean_and_deviation(distances);
      view.distance_deviation += 0.01;  // In a table of few levels, nearly every row has a copy.
      for (Index e = 0; e < count; ++e) {
        if (std::isnan(distances[e])) continue;
        masses[e] += view.joint_weight;
        sums[e] +=
            view.joint_weight * (distances[e] - view.usual_distance) / view.distance_deviation;
      }
    }
    trained_.distances.assign(x_.rows, NAN);
    for (Index e = 0; e < count; ++e)
      trained_.distances[samples_.rows[sets_.samples[e]]] = sums[e] / masses[e];
  }

  void drop_unused_centres() {
    products_.clear();
    for (Index v = 0; Pool::View& view : trained_.pool.views) {
      Index count = 1;
      for (const Pool::Member& member : trained_.pool.members) {
        if (member.view == v || (member.view == Pool::kJoint && view.joint_weight > 0))
          count = std::max(count, member.n_centres());
      }
      // A narrow table's take little room, and serve the rows with gaps.
      const bool is_narrow = view.embedding->form() == Embedding::Form::numbers &&
                             view.centres->n_dims() <= 2 * defaults::kMostLearntColumns;
      if (count < view.centres->size() && !is_narrow)
        view.centres = std::make_shared<Centres>(points_[v].slice(0, count), *view.embedding,
                                                 view.centres->metrics(), view.centres->step());
      ++v;
    }
  }

  MatrixView x_;
  const Part& part_;
  const PoolPlan& plan_;
  const Samples& samples_;
  HoldOuts sets_;
  Team& team_;
  Arena arena_;
  // By view.
  std::vector<Points> points_;
  std::vector<std::optional<Relevance>> relevances_;
  std::vector<std::unique_ptr<ViewProducts<Real>>> products_;
  double learnt_ridge_ = 0;
  TrainedPool trained_;
};

}  // namespace

TrainedPool train_pool(const MatrixView& x, const Part& part, const PoolPlan& plan, Team& team) {
  team.announce("kernels", 0);
  if (plan.is_single()) return PoolTraining<float>(x, part, plan, team).train();
  return PoolTraining<double>(x, part, plan, team).train();
}

}  // namespace lindep
