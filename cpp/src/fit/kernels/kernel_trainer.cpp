#include "fit/kernels/kernel_trainer.hpp"

#include "fit/defaults.hpp"
#include "numeric/vectors.hpp"

namespace lindep {
namespace {

// A row plus the difference of two others. Categories and missing cells are kept, and so is a sign
// that all three values share.
Vector moved(const MatrixView& x, Index row, Index from, Index to, Positions categorical) {
  const Indices all = up_to(x.columns);
  Vector cells(x.columns), start(x.columns), end(x.columns);
  read_cells(x, row, all, cells.data());
  read_cells(x, from, all, start.data());
  read_cells(x, to, all, end.data());
  for (const Index k : categorical) end[k] = start[k];
  for (Index k = 0; k < x.columns; ++k) {
    const double value = cells[k] + (end[k] - start[k]);
    if (std::isfinite(value))
      cells[k] = std::min({cells[k], start[k], end[k]}) >= 0 ? std::max(value, 0.0) : value;
  }
  return cells;
}

}  // namespace

// Under a time limit the pool is fitted to ever more rows. Each fit's time predicts the next's.
TrainedPool KernelTrainer::train_in_time(Team& team) {
  const Index n = data_.samples.size();
  const Index fewest = std::max<Index>(64, 4 * data_.samples.n_classes);
  if (std::isinf(team.seconds_left()) || n <= 2 * fewest) return train_pool(x_, part_, plan_, team);

  const PoolPlan whole = plan_;
  TrainedPool trained;
  for (Index next = fewest, n_done = 0; 2 * next > 3 * n_done || (next == n && n_done < n);) {
    const Stopwatch clock;
    const auto train_next = [&] {
      PoolPlan plan = next == n ? whole : whole.thinned(next);
      trained = train_pool(x_, part_, plan, team);
      plan_ = std::move(plan);
    };
    if (n_done == 0) {
      train_next();
    } else if (!team.attempt(train_next)) {
      break;
    }
    n_done = next;
    const double affordable =
        whole.operations(n_done) * team.seconds_left(defaults::kShareOfTime) / clock.seconds();
    next = whole.operations(n) <= affordable ? n : std::min(4 * n_done, n);
    while (next > n_done && whole.operations(next) > affordable) next -= ceil_div(next, 16);
  }
  return trained;
}

std::shared_ptr<const Members> KernelTrainer::train(const HeldOut& held_out, Team& team) {
  TrainedPool trained = train_in_time(team);
  pool_ = std::make_shared<Pool>(std::move(trained.pool));
  distances_ = std::move(trained.distances);
  const Samples& samples = plan_.samples;
  const Index n = held_out.n_classes;
  team.run(size(), static_cast<double>(50 * size() * samples.size() * n), [&](Index k, int) {
    Pool::Member& member = pool_->members[k];
    for (Index j = 0; j < samples.size(); ++j) {
      for (Index l = 0; l < n; ++l)
        held_out.line(samples.rows[j], k)[l] =
            member.has_seen[l] != 0 ? trained.held_out[k][j * n + l] : NAN;
    }
    member.temperature = ScoredLogits(held_out, k, data_.samples).temperature();
    for (const Index row : samples.rows)
      to_probabilities(pool_->priors, member.temperature, held_out.line(row, k));
  });
  if (data_.splits.empty()) score_lone_classes(held_out, team);
  return pool_;
}

// A class of one row or one group has no held-out scores, and its fitted ones are too good. A new
// row of that class would differ from it as two rows of any class do. So the scores of rows that
// are moved by such differences stand in.
void KernelTrainer::score_lone_classes(const HeldOut& held_out, Team& team) const {
  const Samples& samples = data_.samples;
  const Index n_members = ssize(pool_->members);
  std::vector<bool> has_scores(samples.n_classes);
  for (Index j = 0; j < samples.size(); ++j) {
    if (held_out.has_scores(samples.rows[j], n_members)) has_scores[samples.labels[j]] = true;
  }
  Indices rows;
  Indices previous(samples.n_classes, -1);
  std::vector<std::array<std::int32_t, 2>> pairs;
  for (const Index j : samples.shuffled()) {
    if (!has_scores[samples.labels[j]]) rows.push_back(samples.rows[j]);
    const std::int32_t other = std::exchange(previous[samples.labels[j]], samples.rows[j]);
    if (other >= 0) pairs.push_back({samples.rows[j], other});
  }
  if (rows.empty()) return;
  const Index size = n_members * samples.n_classes;
  const Index n_moves = ceil_div(8, ssize(rows));
  Vector probabilities(size);
  for (Index i = 0; i < ssize(rows); ++i) {
    double* mean = held_out.line(rows[i], 0);
    std::fill_n(mean, size, 0.0);
    for (Index move = i * n_moves; move < (i + 1) * n_moves; ++move) {
      const auto [to, from] = pairs.empty() ? std::array{rows[i], rows[i]}
                                            : pairs[move * ssize(pairs) / (n_moves * ssize(rows))];
      const Vector cells = moved(x_, rows[i], from, to, data_.categorical);
      write_probabilities(*pool_, {row_major(cells.data(), 1, x_.columns)}, size,
                          probabilities.data(), team);
      add_scaled(1 / static_cast<double>(n_moves), probabilities.data(), mean, size);
    }
  }
}

InputShares KernelTrainer::input_shares(Values factors, Values /*leads*/, Team& team) const {
  // The rows take a small share of the time that the kernels did.
  const Index count =
      std::min(std::clamp<Index>(plan_.samples.size() / 16, 48, 192), plan_.samples.size());
  Arena& arena = team.arena(0);
  const Arena::Scope scope(arena);
  // A dense cell's effects are summed over the members first. Words are too many for that.
  Indices dense;
  for (const Pool::View& view : pool_->views) {
    if (dynamic_cast<const SparseEmbedding*>(view.embedding.get()) == nullptr)
      std::ranges::copy(view.columns.columns(), std::back_inserter(dense));
  }
  sort_unique(dense);
  Indices slots(x_.columns, -1);
  scatter(up_to(ssize(dense)), dense, slots);
  auto* effects = arena.zeros<float>(count * ssize(dense));
  Vector squares(x_.columns);
  const auto add = [&](Index i, Index k, double effect) {
    slots[k] < 0 ? void(squares[k] += square(effect))
                 : void(effects[slots[k] * count + i] += static_cast<float>(effect));
  };
  const MatrixView rows = take_rows(x_, Positions(plan_.samples.rows).first(count), arena);
  pool_->add_effects(rows, factors, Positions(plan_.samples.labels).first(count), true, add, arena);
  for (const Index k : dense)
    squares[k] = dot(effects + slots[k] * count, effects + slots[k] * count, count);
  InputShares shares;
  for (Index k = 0; k < x_.columns; ++k) {
    if (squares[k] > 0) shares.emplace_back(data_.layout.columns[k], squares[k]);
  }
  return shares;
}

}  // namespace lindep
