#include "lp/refine/normal_equations.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "numeric/simd.hpp"

namespace lindep {
namespace {

double sum(Values values) { return std::reduce(values.begin(), values.end()); }

Side cheaper_side(const Saddle& saddle) {
  const BothSides<double> operations = newton_step_flops(saddle, HUGE_VAL);
  return operations[kWeights] < operations[kDuals] ? kWeights : kDuals;
}

}  // namespace

NormalEquations::NormalEquations(const Subproblem& subproblem, Team& team)
    : subproblem_(subproblem),
      saddle_(subproblem.saddle),
      team_(team),
      kept_(cheaper_side(saddle_)),
      incidences_(saddle_.incidences()),
      scratch_(team.size()),
      matrix_(0),
      group_matrix_(saddle_.box[kept_].n_groups()) {
  if (kept_ == kDuals && splits_rows(saddle_)) {
    row_factor_.emplace(saddle_);
  } else {
    const Index n = saddle_.box[kept_].size();
    require_memory(24 * square(static_cast<double>(n)), "The interior-point step",
                   "Use fewer rows or features.");
    matrix_ = Cholesky(n);
  }
  std::map<std::pair<Index, Index>, decltype(ClassPair::rows)> pairs;
  for (std::int32_t r = 0; kept_ == kWeights && r < ssize(saddle_.own); ++r) {
    const auto [low, high] = std::minmax(saddle_.own[r], saddle_.rival[r]);
    const Index first = saddle_.class_of(low);
    const Index second = saddle_.class_of(high);
    const auto in_first = static_cast<std::int32_t>(low - saddle_.slot_starts[first]);
    const auto in_second = static_cast<std::int32_t>(high - saddle_.slot_starts[second]);
    pairs[{first, second}].push_back({r, in_first, in_second});
  }
  for (auto& [classes, rows] : pairs)
    pairs_.push_back({classes.first, classes.second, std::move(rows)});
  for (Index l = 0; l < saddle_.n_classes(); ++l) {
    if (kept_ == kDuals) {
      grams_.emplace_back(saddle_.n_slots(l) * saddle_.n_slots(l));
    } else {
      dense_.push_back(subproblem.blocks[l]->dense());
    }
  }
}

// Two rows meet only through the classes that they share: one Gram matrix per class, over its
// slots.
void NormalEquations::compute_grams() {
  const Box& weights = saddle_.box[kWeights];
  saddle_.for_each_class(2 * static_cast<double>(saddle_.bytes()), team_, [&](Index l, int worker) {
    if (weights.size(l) == 0)
      std::fill_n(grams_[l].data(), saddle_.n_slots(l) * saddle_.n_slots(l), 0.0);
    if (weights.size(l) == 0 || saddle_.n_slots(l) == 0) return;
    subproblem_.blocks[l]->centred_gram(weights.part(theta_[kWeights], l), grams_[l].data(),
                                        scratch_[worker]);
  });
}

// Rows ascend by sample, and so do slots: the upper triangles correspond.
void NormalEquations::assemble_on_rows() {
  const Index n_rows = saddle_.box[kDuals].size();
  const auto fill_rows = [&](Index begin, Index end, int) {
    matrix_.zero_rows(begin, end);
    for (Index l = 0; l < saddle_.n_classes(); ++l) {
      const auto& members = incidences_[l];
      auto a = std::ranges::lower_bound(members, begin, {}, &Incidence::row);
      for (; a != members.end() && a->row < end; ++a) {
        const double* products = &grams_[l][a->slot * saddle_.n_slots(l)];
        double* to = &matrix_(a->row, 0);
        const double sign = a->sign;
        for (auto b = a; b != members.end(); ++b) to[b->row] += sign * b->sign * products[b->slot];
      }
    }
  };
  team_.run_blocks(n_rows, 32, static_cast<double>(n_rows * n_rows), fill_rows);
}

// Two classes' weights meet only through the rows that set those classes against each other.
void NormalEquations::assemble_on_weights() {
  const Box& weights = saddle_.box[kWeights];
  const Vector& theta = theta_[kDuals];
  const auto copy_row = [&](Index label, Index slot, double factor, double* to) {
    const double* row = dense_[label]->row(slot);
    for (Index k = 0, n = weights.size(label); k < n; ++k) to[k] = factor * row[k];
  };
  matrix_.zero_rows(0, weights.size());
  const double operations = 2 * static_cast<double>(saddle_.bytes());
  team_.run(saddle_.n_classes(), operations, [&](Index l, int worker) {
    const Index n = weights.size(l);
    const Index n_slots = saddle_.n_slots(l);
    if (n == 0 || n_slots == 0) return;
    Vector masses(n_slots);
    for (const Incidence& member : incidences_[l]) masses[member.slot] += theta[member.row];
    Vector& scaled = scratch_[worker];
    scaled.resize(std::max(ssize(scaled), n_slots * n));
    for (Index s = 0; s < n_slots; ++s) copy_row(l, s, std::sqrt(masses[s]), &scaled[s * n]);
    gram_of_columns(scaled.data(), n, n_slots, &matrix_(weights.starts[l], weights.starts[l]),
                    matrix_.stride());
  });
  team_.run(ssize(pairs_), operations, [&](Index p, int worker) {
    const auto& [first, second, rows] = pairs_[p];
    const Index m = weights.size(first);
    const Index n = weights.size(second);
    if (m == 0 || n == 0) return;
    Vector& copies = scratch_[worker];
    copies.resize(std::max(ssize(copies), ssize(rows) * (m + n)));
    double* left = copies.data();
    double* right = left + ssize(rows) * m;
    for (Index i = 0; i < ssize(rows); ++i) {
      copy_row(first, rows[i][1], -theta[rows[i][0]], left + i * m);
      copy_row(second, rows[i][2], 1, right + i * n);
    }
    cross_product(left, m, right, n, ssize(rows),
                  &matrix_(weights.starts[first], weights.starts[second]), matrix_.stride());
  });
  Vector mean(weights.size());
  saddle_.update_gradient(kDuals, theta, mean, team_);
  const double factor = -(1 - ridge_) / sum(theta);
  for (Index i = 0; i < weights.size(); ++i) {
    add_scaled(factor * mean[i], &mean[i], &matrix_(i, i), weights.size() - i);
  }
}

// Near the optimum the matrix is singular in just the directions that the group sums rule out.
// As in an augmented Lagrangian, adding penalty * (sum of dx - residual) to a group's equations
// makes it definite and changes no solution.
void NormalEquations::choose_penalties(const Vector& diagonal) {
  const Box& box = saddle_.box[kept_];
  penalties_.assign(box.n_groups(), 0);
  for (Index g = 0; g < box.n_groups(); ++g) {
    if (box.size(g) == 0) continue;
    const Values theta = box.part(theta_[kept_], g);
    const double mean = dot(theta, box.part(diagonal, g)) / sum(theta);
    penalties_[g] = std::max(mean, 0.0) / static_cast<double>(box.size(g) + 1);
  }
}

void NormalEquations::augment() {
  const Box& box = saddle_.box[kept_];
  const Vector& theta = theta_[kept_];
  for (Index g = 0; g < box.n_groups(); ++g) {
    const Index end = box.starts[g + 1];
    team_.run_blocks(
        box.size(g), 64, square(static_cast<double>(box.size(g))) / 2,
        [&](Index first, Index last, int) {
          for (Index i = box.starts[g] + first; i < box.starts[g] + last; ++i) {
            vectorized([to = &matrix_(i, i), n = end - i, penalty = penalties_[g]]() LINDEP_INLINE {
              for (Index c = 0; c < n; ++c) to[c] += penalty;
            });
            matrix_(i, i) += 1 / theta[i];
          }
        });
  }
}

// The Schur complement on the kept side's multipliers.
bool NormalEquations::factor_groups() {
  const Box& box = saddle_.box[kept_];
  group_responses_.assign(box.n_groups(), Vector(box.size()));
  group_matrix_.resize(box.n_groups());
  team_.run(box.n_groups(), static_cast<double>(box.n_groups() * box.size() * box.size()),
            [&](Index g, int) {
              Vector& response = group_responses_[g];
              std::ranges::fill(box.part(response, g), 1.0);
              solve_matrix(response);
              for (Index h = g; h < box.n_groups(); ++h)
                group_matrix_(g, h) = sum(box.part(response, h));
              if (box.size(g) == 0) group_matrix_(g, g) = 1;
            });
  return group_matrix_.factor(ridge_, team_);
}

bool NormalEquations::factor_matrix() {
  Vector diagonal(saddle_.box[kept_].size());
  if (row_factor_) {
    RowFactor& by_class = *row_factor_;
    for (Index l = 0; l < saddle_.n_classes(); ++l) {
      for (const Incidence& member : incidences_[l])
        diagonal[member.row] += grams_[l][member.slot * (saddle_.n_slots(l) + 1)];
    }
    choose_penalties(diagonal);
    return by_class.factor(grams_, theta_[kDuals], penalties_[0], ridge_, team_);
  }
  matrix_.resize(ssize(diagonal));
  kept_ == kDuals ? assemble_on_rows() : assemble_on_weights();
  for (Index i = 0; i < ssize(diagonal); ++i) diagonal[i] = matrix_(i, i);
  choose_penalties(diagonal);
  augment();
  return matrix_.factor(ridge_, team_);
}

void NormalEquations::solve_matrix(Vector& rhs) const {
  row_factor_ ? row_factor_->solve(rhs.data()) : matrix_.solve(rhs.data());
}

bool NormalEquations::factor(const BothSides<Vector>& theta) {
  theta_ = theta;
  if (kept_ == kDuals) compute_grams();
  for (; ridge_ < kTuning.interior_point.last_ridge;
       ridge_ *= kTuning.interior_point.ridge_growth) {
    if (factor_matrix() && factor_groups()) return true;
  }
  return false;
}

// The eliminated side's step for a given right-hand side.
Vector NormalEquations::eliminate(Vector rhs, const Vector& residual, Vector& multipliers) const {
  const Box& box = saddle_.box[other(kept_)];
  const Vector& theta = theta_[other(kept_)];
  multipliers.assign(box.n_groups(), 0);
  for (Index g = 0; g < box.n_groups(); ++g) {
    if (box.size(g) == 0) continue;
    const double mass = sum(box.part(theta, g));
    const double multiplier = (dot(box.part(theta, g), box.part(rhs, g)) - residual[g]) / mass;
    for (Index i = box.starts[g]; i < box.starts[g + 1]; ++i)
      rhs[i] = theta[i] * (rhs[i] - multiplier);
    multipliers[g] = multiplier;
  }
  return rhs;
}

NormalEquations::Solution NormalEquations::solve(const BothSides<Vector>& rhs,
                                                 const BothSides<Vector>& residual) const {
  const Side gone = other(kept_);
  const Box& box = saddle_.box[kept_];
  Solution step;
  Vector& dx = step.value[kept_] = rhs[kept_];
  saddle_.update_gradient(gone, eliminate(rhs[gone], residual[gone], step.multiplier[gone]), dx,
                          team_);
  for (Index g = 0; g < box.n_groups(); ++g) {
    for (double& entry : box.part(dx, g)) entry += penalties_[g] * residual[kept_][g];
  }
  solve_matrix(dx);
  Vector& multipliers = step.multiplier[kept_];
  for (Index g = 0; g < box.n_groups(); ++g)
    multipliers.push_back(sum(box.part(dx, g)) - residual[kept_][g]);
  group_matrix_.solve(multipliers.data());
  for (Index g = 0; g < box.n_groups(); ++g) {
    add_scaled(-multipliers[g], group_responses_[g].data(), dx.data(), box.size());
  }

  Vector total_rhs(rhs[gone]);
  saddle_.update_gradient(kept_, dx, total_rhs, team_);
  step.value[gone] = eliminate(std::move(total_rhs), residual[gone], step.multiplier[gone]);
  return step;
}

}  // namespace lindep
