#include "fit/kernels/pool_plan.hpp"

#include "fit/defaults.hpp"

namespace lindep {
namespace {

// Deals the samples from the classes in turn, each in the order of its turns, and a class comes
// as often as the root of its size. However many of the first become centres, a rare class
// then keeps rows among them.
Samples dealt(const Samples& samples) {
  Indices order = samples.shuffled();
  Vector sizes(samples.n_classes), counts(samples.n_classes), times(samples.size());
  for (const Index label : samples.labels) ++sizes[label];
  for (const Index j : order)
    times[j] = counts[samples.labels[j]]++ / std::sqrt(sizes[samples.labels[j]]);
  std::ranges::stable_sort(order, {}, [&](Index j) { return times[j]; });
  Samples ordered = samples.take(order);
  const double mean = std::reduce(ordered.weights.begin(), ordered.weights.end()) /
                      static_cast<double>(samples.size());
  for (double& weight : ordered.weights) weight /= mean;
  return ordered;
}

}  // namespace

// A subset of over 0.58 n takes longer than all n.
Index count_centres(Index n, Index max_centres, double demand) {
  if (max_centres > 0) return std::min(max_centres, n);
  const double share = std::pow(defaults::kRowsOfMostCentres / static_cast<double>(n), 0.25);
  const double count = demand * defaults::kUsualCentres * std::clamp(share, 0.5, 1.0);
  return count > 0.58 * static_cast<double>(n) ? n
                                               : round_up(static_cast<Index>(count), kPanelWidth);
}

// Only the Laplace kernel's learnt ridge can ask for more than the usual number.
Index PoolPlan::most_centres() const {
  const bool learns = std::ranges::count(members, Shape::laplace, &Pool::Member::shape) > 0;
  return count_centres(samples.size(), max_centres, learns ? defaults::kMostDemand : 1);
}

bool PoolPlan::is_single() const {
  double n_values = 0;
  for (const EmbeddedView& view : views) n_values += view.n_values;
  return samples.size() > defaults::kMostRowsInDouble || 4 * n_values > defaults::kSampledCells;
}

// Votes do the work of the broad kernels. Their view needs a focused one of its own only
// to be weighed against others in the joint kernels.
void PoolPlan::choose_members(std::span<const Reading> readings) {
  using defaults::Reads;
  const auto add = [&](Index view, Reads reads, bool with_broad) {
    for (const defaults::KernelRecipe& recipe : defaults::kKernelRecipes) {
      if (recipe.reads == reads && (with_broad || recipe.metric != Pool::kBroad))
        members.push_back({view, recipe.metric, recipe.shape});
    }
  };
  const Index n_joined = std::ranges::count(readings, false, &Reading::is_extra);
  for (Index v = 0; v < ssize(readings); ++v) {
    const Reading& reading = readings[v];
    if (!reading.has_votes || n_joined > 1)
      add(v, reading.form == Embedding::Form::ranks ? Reads::ranks : Reads::one_view,
          !reading.has_votes);
    if (reading.is_sharpened) {
      add(ssize(views), Reads::strongest, false);
      views.push_back({.view = {reading.view, {}, {}},
                       .n_values = static_cast<double>(samples.size() * defaults::kSharpColumns),
                       .is_extra = true,
                       .sharpens = v});
    }
    if (v + 1 == n_joined)
      add(Pool::kJoint, Reads::all_views,
          std::ranges::count(readings, true, &Reading::has_votes) < n_joined);
  }
}

PoolPlan::PoolPlan(const MatrixView& x, const Part& part, const MemberPlan& plan, Team& team)
    : samples(dealt(part.data.samples)),
      max_centres(part.settings.as<MemberSettings>()->max_centres) {
  const TrainingData& data = part.data;
  for (const Reading& reading : plan.readings)
    views.push_back(fit_embedding(x, part, plan, reading, team));
  if (views.empty()) return;
  choose_members(plan.readings);
  const auto n = static_cast<double>(samples.size());
  const auto n_classes = static_cast<double>(samples.n_classes);
  const auto m = static_cast<double>(most_centres());
  double n_entries = data.splits.empty() ? n : 0;
  for (const Split& split : data.splits)
    n_entries += std::max(n - static_cast<double>(split.train.size()), 0.0);
  const double real = is_single() ? sizeof(float) : sizeof(double);
  for (const EmbeddedView& view : views) {
    const double width = view.n_values / n;
    kept_bytes += sizeof(float) * m * width + 100 * static_cast<double>(view.view.columns.size());
    working_bytes += width * (sizeof(float) * n + real * (n_entries + 200 * team.size()) +
                              sizeof(double) * n_classes);
    if (8 * width >= n && m == n) working_bytes += real * n * (2 * n + n_entries);
  }
  const auto n_members = static_cast<double>(members.size());
  kept_bytes += (sizeof(double) + real) * m * n_members * n_classes;
  working_bytes +=
      m * ((m < n ? 2 * sizeof(double) : 0) * m + real * (m + 2048 + 1000 * team.size())) +
      sizeof(double) * n_classes * (n_members * n + n_entries + 3 * n);
}

PoolPlan PoolPlan::thinned(Index n_rows) const {
  PoolPlan plan = *this;
  plan.samples = dealt(samples.thinned(n_rows));
  for (EmbeddedView& view : plan.views)
    view.n_missing *=
        static_cast<double>(plan.samples.size()) / static_cast<double>(samples.size());
  return plan;
}

double PoolPlan::operations(Index n_rows) const {
  const auto n = static_cast<double>(n_rows);
  const auto m = static_cast<double>(count_centres(n_rows, max_centres));
  double total = 0;
  for (const EmbeddedView& view : views) {
    const double width = view.n_values / static_cast<double>(samples.size());
    total += n * (300 * width + m * (3 * width + 200 + (m < n ? 2 * m : m)));
  }
  return total;
}

}  // namespace lindep
