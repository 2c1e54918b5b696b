#include "lp/refine/row_factor.hpp"

#include <cmath>

#include "lp/tuning.hpp"

namespace lindep {
namespace {

// One step of Cholesky's method on a full symmetric matrix. The pivot's line becomes its column of
// the factor, and the lines in `rest` lose their share of it.
void eliminate_pivot(Vector& matrix, Index n, Index pivot, Positions rest) {
  double* line = &matrix[pivot * n];
  const double scale = 1 / std::sqrt(line[pivot]);
  for (Index i = 0; i < n; ++i) line[i] *= scale;
  for (const Index i : rest) {
    add_scaled(-line[i], line, &matrix[i * n], n);
    matrix[i * n + pivot] = 0;
  }
}

}  // namespace

RowFactor::RowFactor(const Saddle& saddle)
    : n_rows_(saddle.box[kDuals].size()), capacitance_(0), schur_(0) {
  for (const std::vector<Incidence>& members : saddle.incidences()) {
    ClassPart& part = parts_.emplace_back();
    for (const auto& [row, slot, sign] : members) {
      if (sign < 0) continue;
      if (part.slots.empty() || part.slots.back() != slot) part.slots.push_back(slot);
      part.own.push_back({row, static_cast<std::int32_t>(part.slots.size() - 1), sign});
    }
    part.first_column = std::exchange(width_, width_ + ssize(part.slots));
    for (const auto& [row, slot, sign] : members) {
      if (sign > 0) continue;
      part.slots.push_back(slot);
      part.rival_rows.push_back(row);
    }
  }
  require_memory(8 * static_cast<double>(width_ * (n_rows_ + 8 * width_)),
                 "The interior-point step", "Use fewer rows or features.");
  low_rank_ = Buffer<double>(n_rows_ * width_);
  capacitance_ = Cholesky(width_);
}

bool RowFactor::factor_own(ClassPart& part, const double* gram, Values theta, double ridge) {
  const Index n = ssize(part.slots);
  const Index n_own = part.n_own();
  part.matrix.resize(n * n);
  for (Index a = 0; a < n; ++a) {
    for (Index b = 0; b < n; ++b) {
      const auto [low, high] = std::minmax(part.slots[a], part.slots[b]);
      part.matrix[a * n + b] = gram[low * n + high];
    }
    part.matrix[a * n + a] *= 1 + ridge;
    if (a >= n_own) part.matrix[a * n + a] += 1 / theta[part.rival_rows[a - n_own]];
  }
  const Indices all = up_to(n);
  for (Index a = 0; a < n_own; ++a) {
    if (gram[part.slots[a] * (n + 1)] == 0) continue;
    if (!(part.matrix[a * n + a] > 0)) return false;
    eliminate_pivot(part.matrix, n, a, Positions(all).subspan(a + 1));
    const double* column = &part.matrix[a * n];
    for (const Incidence& own : part.own)
      line_of(own.row)[part.first_column + a] = column[own.slot];
    for (Index i = n_own; i < n; ++i)
      line_of(part.rival_rows[i - n_own])[part.first_column + a] = -column[i];
  }
  return true;
}

// Taking the pivot that is largest beside its line of U keeps the other lines from growing.
void RowFactor::factor_rivals(ClassPart& part) {
  const Index n = ssize(part.slots);
  const Index n_own = part.n_own();
  const auto low_rank = [&](Index slot) { return line_of(part.rival_rows[slot - n_own]); };
  Indices rest = up_to(n);
  rest.erase(rest.begin(), rest.begin() + n_own);
  Vector sizes(n);
  for (const Index i : rest) sizes[i] = dot(low_rank(i), low_rank(i), width_) + 1e-300;
  const auto ratio = [&](Index i) { return part.matrix[i * n + i] / sizes[i]; };
  part.pivots.clear();
  while (!rest.empty()) {
    const auto best = std::ranges::max_element(rest, {}, ratio);
    const std::int32_t pivot = *best;
    if (!(ratio(pivot) > kTuning.interior_point.least_pivot)) break;
    rest.erase(best);
    part.pivots.push_back(static_cast<std::int32_t>(pivot - n_own));
    eliminate_pivot(part.matrix, n, pivot, rest);
    const double* column = &part.matrix[pivot * n];
    double* line = low_rank(pivot);
    const double scale = 1 / column[pivot];
    for (Index c = 0; c < width_; ++c) line[c] *= scale;
    for (const Index i : rest) add_scaled(-column[i], line, low_rank(i), width_);
  }
  part.deferred.clear();
  for (const Index i : rest) part.deferred.push_back(static_cast<std::int32_t>(i - n_own));
}

bool RowFactor::factor_deferred(double ridge, Team& team) {
  const Index n = ssize(deferred_rows_);
  schur_ = Cholesky(n);
  schur_.resize(n);
  if (n == 0) return true;
  Vector whitened = deferred_lines_;
  capacitance_.whiten(whitened.data(), n);
  gram(whitened.data(), n, width_, &schur_(0, 0), schur_.stride());
  for (Index first = 0; const ClassPart& part : parts_) {
    for (Index a = 0; a < ssize(part.deferred); ++a) {
      for (Index b = a; b < ssize(part.deferred); ++b)
        schur_(first + a, first + b) += part.rival_line(part.deferred[a])[part.deferred[b]];
    }
    first += ssize(part.deferred);
  }
  return schur_.factor(ridge, team);
}

bool RowFactor::factor(std::span<const Buffer<double>> grams, Values theta, double penalty,
                       double ridge, Team& team) {
  std::fill_n(low_rank_.data(), n_rows_ * width_, 0.0);
  for (Index row = 0; row < n_rows_; ++row) line_of(row)[0] = std::sqrt(penalty);
  const auto operations = static_cast<double>(n_rows_ * width_);
  std::atomic<bool> is_definite = true;
  team.run(ssize(parts_), operations, [&](Index l, int) {
    if (!factor_own(parts_[l], grams[l].data(), theta, ridge)) is_definite = false;
  });
  if (!is_definite) return false;
  team.run(ssize(parts_), 8 * operations, [&](Index l, int) { factor_rivals(parts_[l]); });

  deferred_rows_.clear();
  deferred_lines_.clear();
  for (const ClassPart& part : parts_) {
    for (const Index i : part.deferred) {
      double* line = line_of(deferred_rows_.emplace_back(part.rival_rows[i]));
      deferred_lines_.insert(deferred_lines_.end(), line, line + width_);
      std::fill_n(line, width_, 0.0);
    }
  }
  capacitance_.resize(width_);
  capacitance_.zero_rows(0, width_);
  constexpr Index kTile = 128;
  const auto add_tile = [&](Index begin, Index end, int) {
    const Lines<double> columns{&low_rank_[begin], n_rows_, width_};
    add_cross_product(1, columns, end - begin, columns, width_ - begin, &capacitance_(begin, begin),
                      capacitance_.stride());
    for (Index c = begin; c < end; ++c) capacitance_(c, c) += 1;
  };
  team.run_blocks(width_, kTile, operations * static_cast<double>(width_), add_tile);
  return capacitance_.factor(0, team) && factor_deferred(ridge, team);
}

void RowFactor::solve(double* rhs) const {
  Vector low(width_);  // U' times the pivots' part of the right-hand side.
  for (const ClassPart& part : parts_) {
    Vector x(part.rival_rows.size());
    for (Index i = 0; i < ssize(x); ++i) x[i] = rhs[part.rival_rows[i]];
    for (const Index i : part.pivots) {
      const double value = rhs[part.rival_rows[i]] = x[i] / part.rival_line(i)[i];
      add_scaled(-value, part.rival_line(i), x.data(), ssize(x));
      add_scaled(value, line_of(part.rival_rows[i]), low.data(), width_);
    }
    for (const Index i : part.deferred) rhs[part.rival_rows[i]] = x[i];
  }

  Vector solved = low;
  capacitance_.solve(solved.data());
  Vector deferred(deferred_rows_.size());
  for (Index d = 0; d < ssize(deferred); ++d)
    deferred[d] = rhs[deferred_rows_[d]] - dot(&deferred_lines_[d * width_], solved.data(), width_);
  schur_.solve(deferred.data());
  for (Index d = 0; d < ssize(deferred); ++d) {
    rhs[deferred_rows_[d]] = deferred[d];
    add_scaled(deferred[d], &deferred_lines_[d * width_], low.data(), width_);
  }
  capacitance_.solve(low.data());

  for (const ClassPart& part : parts_) {
    Vector x(part.rival_rows.size());
    for (const Index i : part.deferred) x[i] = rhs[part.rival_rows[i]];
    for (Index k = ssize(part.pivots); k-- > 0;) {
      const Index i = part.pivots[k];
      double& value = rhs[part.rival_rows[i]];
      value -= dot(line_of(part.rival_rows[i]), low.data(), width_) +
               dot(part.rival_line(i), x.data(), ssize(x));
      x[i] = value /= part.rival_line(i)[i];
    }
  }
}

}  // namespace lindep
