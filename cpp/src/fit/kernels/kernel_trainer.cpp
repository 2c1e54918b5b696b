#include "fit/kernels/kernel_trainer.hpp"

#include <algorithm>

namespace lindep {
namespace {

PoolOptions pool_options(const TrainingData& data, const FitSettings& settings, Team& team) {
  validate(data.x);
  PoolOptions options{
      {}, std::vector<bool>(data.x.columns), data.groups, data.splits, settings.max_centres};
  const std::vector<Indices> views = data.layout.views();
  for (const Index view : settings.pooled_views) options.views.push_back(views.at(view));
  for (const Index column : settings.density.categorical) {
    require(0 <= column && column < data.x.columns, "X lacks a categorical column");
    options.is_categorical[column] = true;
  }
  require(data.groups.empty() || ssize(data.groups) == data.x.rows, "X has ", data.x.rows,
          " rows, but there are ", data.groups.size(), " groups");
  if (data.splits.size() > 1 && holds_out_only_whole_classes(data.splits, data.samples)) {
    team.warn(
        "Each fold of cv holds out only classes that it does not train on, so the pool "
        "leaves out each row in turn instead. Shuffle or stratify the folds.");
    options.splits = {};
  }
  return options;
}

// About n evenly spaced samples, with at least two of each class. The classes keep their shares of
// the weight.
Samples thinned(const Samples& samples, Index n) {
  std::vector<Indices> by_class(samples.n_classes);
  for (std::int32_t j = 0; j < samples.size(); ++j) by_class[samples.labels[j]].push_back(j);
  Indices places;
  for (const Indices& own : by_class) {
    const Index count = std::min(ssize(own), std::max<Index>(ssize(own) * n / samples.size(), 2));
    for (Index i = 0; i < count; ++i) places.push_back(own[i * ssize(own) / count]);
  }
  std::ranges::sort(places);
  Samples some = samples.take(places);
  const Vector wanted = class_shares(samples);
  const Vector found = class_shares(some);
  for (Index j = 0; j < some.size(); ++j)
    some.weights[j] *= wanted[some.labels[j]] / found[some.labels[j]];
  return some;
}

// Of a member's held-out log probabilities.
double spread_of(const ScoredLogits& logits, double temperature, const Samples& samples) {
  Vector sums(logits.n_classes);
  double squares = 0;
  for (Index e = 0; e < ssize(logits.lines); e += logits.n_classes) {
    for (Index l = 0; l < logits.n_classes; ++l) {
      sums[l] += logits.lines[e + l];
      squares += square(logits.lines[e + l]);
    }
  }
  for (const double sum : sums) squares -= square(sum) / static_cast<double>(logits.labels.size());
  return std::sqrt(std::max(squares, 0.0) /
                   static_cast<double>(samples.size() * samples.n_classes)) /
         temperature;
}

}  // namespace

KernelTrainer::KernelTrainer(const TrainingData& data, const FitSettings& settings, Team& team)
    : data_(data),
      x_((validate_structure(data.x), data.x)),
      view_numbers_(settings.pooled_views),
      options_(pool_options(data, settings, team)),
      plan_(plan_pool(x_.view(), data.samples, options_, team)),
      n_used_(data.samples.size()) {}

// Under a time limit the pool is fitted to ever more rows. Each fit's time foretells the next's.
TrainedPool KernelTrainer::train_in_time(Team& team) {
  constexpr double kShare = 0.8;  // Of max_time. The rest is for the fusion.
  const Index n = data_.samples.size();
  const Index fewest = std::max<Index>(64, 4 * data_.samples.n_classes);
  if (std::isinf(team.seconds_left()) || n <= 2 * fewest)
    return train_pool(x_.view(), plan_, options_, team);

  TrainedPool trained;
  for (Index next = fewest, n_done = 0; 2 * next > 3 * n_done || (next == n && n_done < n);) {
    const Stopwatch clock;
    const auto train_next = [&] {
      trained = train_pool(
          x_.view(),
          next == n ? plan_ : plan_pool(x_.view(), thinned(data_.samples, next), options_, team),
          options_, team);
    };
    if (n_done == 0) {
      train_next();
    } else if (!team.attempt(train_next)) {
      break;
    }
    n_used_ = n_done = next;
    const double affordable =
        pool_operations(plan_, n_done) * team.seconds_left(kShare) / clock.seconds();
    next = pool_operations(plan_, n) <= affordable ? n : std::min(4 * n_done, n);
    while (next > n_done && pool_operations(plan_, next) > affordable) next -= ceil_div(next, 16);
  }
  return trained;
}

std::shared_ptr<const Members> KernelTrainer::train(const HeldOut& held_out, Team& team) {
  TrainedPool trained = train_in_time(team);
  pool_ = std::make_shared<Pool>(std::move(trained.pool));
  for (Index v = 0; v < ssize(view_numbers_); ++v) pool_->views[v].number = view_numbers_[v];
  const Index n = held_out.n_classes;
  const Index n_members = ssize(pool_->members);
  team.run(n_members, static_cast<double>(50 * n_members * data_.x.rows * n), [&](Index k, int) {
    Pool::Member& member = pool_->members[k];
    for (Index i = 0; i < data_.x.rows; ++i) {
      for (Index l = 0; l < n; ++l)
        held_out.line(i, k)[l] = member.has_seen[l] != 0 ? trained.held_out[k][i * n + l] : NAN;
    }
    const ScoredLogits logits(held_out, k, data_.samples);
    member.temperature = logits.temperature();
    member.spread = logits.n_classes > 1 ? spread_of(logits, member.temperature, data_.samples) : 0;
    for (Index i = 0; i < data_.x.rows; ++i)
      to_probabilities(pool_->priors, member.temperature, held_out.line(i, k));
  });
  if (options_.splits.empty()) score_lone_classes(held_out, team);
  return pool_;
}

// A class of one row or one group has no held-out scores. Its fitted ones stand in: they flatter
// it, but without any the blend would know neither its prior nor its scale.
void KernelTrainer::score_lone_classes(const HeldOut& held_out, Team& team) const {
  const Samples& samples = data_.samples;
  const Index n_members = ssize(pool_->members);
  std::vector<bool> has_scores(samples.n_classes);
  for (Index j = 0; j < samples.size(); ++j) {
    if (held_out.has_scores(samples.rows[j], n_members)) has_scores[samples.labels[j]] = true;
  }
  Indices rows;
  for (Index j = 0; j < samples.size(); ++j) {
    if (!has_scores[samples.labels[j]]) rows.push_back(samples.rows[j]);
  }
  const Index size = n_members * samples.n_classes;
  Vector fitted(ssize(rows) * size);
  if (!rows.empty())
    write_probabilities(*pool_, {RowMatrix::take_rows(x_.view(), rows).view()}, size, fitted.data(),
                        team);
  for (Index i = 0; i < ssize(rows); ++i)
    std::copy_n(&fitted[i * size], size, held_out.line(rows[i], 0));
}

Vector input_shares(const Pool& pool, Values factors, const Layout& layout) {
  Vector shares(layout.n_inputs);
  for (Index v = 0; v < ssize(pool.views); ++v) {
    const Pool::View& view = pool.views[v];
    double of_view = 0;
    for (Index k = 0; k < ssize(factors); ++k) {
      const Pool::Member& member = pool.members[k];
      const double share =
          member.view == Pool::kJoint ? view.joint_weight : (member.view == v ? 1 : 0);
      of_view += share * factors[k] * member.spread;
    }
    const Vector& relevance = view.centres->metrics()[Pool::kFocused].weights;
    const Indices columns = view.embedding.column_of_dims();
    // A categorical column counts as its most relevant level, and not once for each.
    Vector squares(relevance.size());
    for (Index k = 0, first = 0; k < ssize(columns); ++k) {
      if (columns[k] != columns[first]) first = k;
      squares[first] = std::max(squares[first], square(relevance[k]));
    }
    const double total = std::reduce(squares.begin(), squares.end());
    for (Index k = 0; k < ssize(columns) && total > 0; ++k)
      shares[layout.columns[columns[k]]] += of_view * squares[k] / total;
  }
  return shares;
}

}  // namespace lindep
