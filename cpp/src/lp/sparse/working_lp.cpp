#include "lp/sparse/working_lp.hpp"

#include <cmath>

#include "numeric/vectors.hpp"

namespace lindep {

WorkingLp::WorkingLp(const SparseScores& scores, Positions labels, Values costs, Setting setting)
    : lower(setting.least_weight()),
      upper(1 + setting.max_deviation),
      budget(setting.nu * static_cast<double>(scores.shape().n_samples)),
      weights(scores.shape().n_classes),
      multipliers(weights.size()),
      scores_(scores),
      labels_(labels),
      costs_(costs),
      positions_(scores.classes().size(), -1) {
  for (const Index label : scores.classes()) ++weights[label].n_unmet;
  for (ClassWeights& own : weights) own.n_unstored = scores.shape().n_sources - own.n_unmet;
}

void WorkingLp::add_rows(std::span<const Margin> more, Team& team) {
  const Index n_old = ssize(slots);
  const auto slot = [&](std::int32_t sample, Index label) {
    const auto [entry, is_new] =
        slot_of_.try_emplace(sample * ssize(weights) + label, ssize(slots));
    if (is_new) {
      slots.push_back({sample, label, {}});
    }
    return std::pair(entry->second, is_new);
  };
  for (const auto [margin, sample, label] : more) {
    if (const auto [rival, is_new] = slot(sample, label); is_new)
      rows.push_back({slot(sample, labels_[sample]).first, rival, costs_[sample]});
  }
  duals.resize(rows.size());

  const std::span added = std::span(slots).subspan(n_old);
  team.run_blocks(ssize(added), 16, scores_.shape().operations * static_cast<double>(added.size()),
                  [&](Index begin, Index end, int) {
                    for (Slot& each : added.subspan(begin, end - begin))
                      each.terms = scores_.terms(each.sample, each.label);
                  });

  Vector idle(weights.size());
  for (Index l = 0; l < ssize(weights); ++l) idle[l] = idle_weights(l).first;
  for (auto& [sample, label, terms] : added) {
    ClassWeights& own = weights[label];
    for (std::int32_t& weight : terms.weights) {
      if (positions_[weight] < 0) {
        positions_[weight] = static_cast<std::int32_t>(own.stored.size());
        own.stored.push_back(weight);
        own.values.push_back(idle[label]);
        --own.n_unmet;
      }
      weight = positions_[weight];
    }
    n_entries_ += ssize(terms.weights);
  }
}

Index WorkingLp::n_weights() const {
  Index count = 0;
  for (const ClassWeights& own : weights) count += ssize(own.values);
  return count;
}

std::pair<double, double> WorkingLp::sum_range(Index label) const {
  const auto total = static_cast<double>(scores_.shape().n_sources);
  const auto n_idle = static_cast<double>(weights[label].n_unmet + weights[label].n_unstored);
  return {total - n_idle * upper, total - n_idle * lower};
}

std::pair<double, double> WorkingLp::idle_weights(Index label) const {
  const ClassWeights& own = weights[label];
  double lacking = 0;
  for (const double weight : own.values) lacking += 1 - weight;
  const auto share_among = [&](Index count) {
    const auto n = static_cast<double>(count);
    const double weight = count > 0 ? std::clamp(1 + lacking / n, lower, upper) : 1;
    lacking -= n * (weight - 1);
    return weight;
  };
  const double unstored = share_among(own.n_unstored);
  return {lower < unstored && unstored < upper && own.n_unstored > 0 ? 1 : share_among(own.n_unmet),
          unstored};
}

Vector WorkingLp::stored_weights() const {
  Vector idle(weights.size());
  for (Index l = 0; l < ssize(weights); ++l) idle[l] = idle_weights(l).first;
  Vector all(positions_.size());
  std::ranges::transform(scores_.classes(), all.begin(), [&](Index l) { return idle[l]; });
  for (const ClassWeights& own : weights) scatter(own.values, own.stored, all);
  return all;
}

Vector WorkingLp::margins() const {
  Vector sums(slots.size());
  for (Index s = 0; const Slot& slot : slots) {
    const SparseTerms& terms = slot.terms;
    const Vector& values = weights[slot.label].values;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Index e = 0; e < ssize(terms.scores); ++e)
      sum += terms.scores[e] * values[terms.weights[e]];
    sums[s++] = sum;
  }
  Vector all(rows.size());
  for (Index r = 0; r < ssize(rows); ++r) all[r] = sums[rows[r].own] - sums[rows[r].rival];
  return all;
}

std::vector<Vector> WorkingLp::gradients(Values of_duals) const {
  Vector factors(slots.size());
  for (Index r = 0; r < ssize(rows); ++r) {
    factors[rows[r].own] += of_duals[r];
    factors[rows[r].rival] -= of_duals[r];
  }
  std::vector<Vector> all;
  all.reserve(weights.size());
  for (const ClassWeights& own : weights) all.emplace_back(own.values.size());
  for (Index s = 0; const auto& [sample, label, terms] : slots) {
    const double factor = factors[s++];
    for (Index e = 0; e < ssize(terms.scores) && factor != 0; ++e)
      all[label][terms.weights[e]] += factor * terms.scores[e];
  }
  return all;
}

// The lower bound is the weights' best response to feasible duals. An idle weight has no gradient.
WorkingLp::Bounds WorkingLp::bounds(Team& team) const {
  Box box{Vector(rows.size()), Vector(rows.size()), {0, ssize(rows)}, {budget}};
  std::ranges::transform(rows, box.upper.begin(), &Row::cost);
  Vector feasible = duals;
  repair(box, feasible);
  Vector shortfalls = margins();
  for (double& each : shortfalls) each = -each;

  const auto gain = [&](double reduced_cost) {
    return std::max(reduced_cost * lower, reduced_cost * upper);
  };
  double most = 0;
  for (Index l = 0; const Vector& gradient : gradients(feasible)) {
    const double multiplier = multipliers[l];
    const auto [least_sum, largest_sum] = sum_range(l++);
    most += std::max(multiplier * least_sum, multiplier * largest_sum);
    for (const double each : gradient) most += gain(each - multiplier);
  }
  return {-most / budget, dot(feasible, shortfalls) / budget,
          best_response(box, shortfalls, team).value / budget};
}

}  // namespace lindep
