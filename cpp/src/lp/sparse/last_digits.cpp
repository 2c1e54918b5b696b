#include "lp/sparse/last_digits.hpp"

#include <cmath>

#include "lp/finish/finish.hpp"
#include "lp/refine/interior_point.hpp"
#include "lp/refine/stopping.hpp"

namespace lindep {

LastDigits::LastDigits(WorkingLp& lp)
    : lp_(lp), rows_(up_to(ssize(lp.rows))), slots_(lp.weights.size()) {
  const auto sample_and_class = [&](Index s) {
    return std::pair(lp.slots[s].sample, lp.slots[s].label);
  };
  std::ranges::sort(rows_, {}, [&](Index r) { return sample_and_class(lp.rows[r].rival); });
  for (std::int32_t s = 0; s < ssize(lp.slots); ++s) slots_[lp.slots[s].label].push_back(s);

  auto& [weights, duals] = whole_.box;
  Indices numbers(lp.slots.size());
  whole_.slot_starts = weights.starts = {0};
  for (Index l = 0; l < ssize(slots_); ++l) {
    std::ranges::sort(slots_[l], {}, sample_and_class);
    for (Index i = 0; i < ssize(slots_[l]); ++i)
      numbers[slots_[l][i]] = static_cast<std::int32_t>(whole_.slot_starts[l] + i);
    whole_.slot_starts.push_back(whole_.slot_starts[l] + ssize(slots_[l]));

    const Vector& values = lp.weights[l].values;
    point_.value[kWeights].insert(point_.value[kWeights].end(), values.begin(), values.end());
    weights.lower.resize(point_.value[kWeights].size(), lp.lower);
    weights.upper.resize(point_.value[kWeights].size(), lp.upper);
    const auto [least, largest] = lp.sum_range(l);
    if (least < largest) {
      point_.value[kWeights].push_back(largest - std::reduce(values.begin(), values.end()));
      weights.lower.push_back(0);
      weights.upper.push_back(largest - least);
    }
    weights.starts.push_back(weights.size());
    weights.totals.push_back(largest);
  }
  duals = {Vector(rows_.size()), {}, {0, ssize(rows_)}, {lp.budget}};
  for (const Index r : rows_) {
    whole_.own.push_back(numbers[lp.rows[r].own]);
    whole_.rival.push_back(numbers[lp.rows[r].rival]);
    duals.upper.push_back(lp.rows[r].cost);
  }
  point_.value[kDuals] = gather(lp.duals, rows_);
  update_gradients();
}

// It also makes the point feasible, and gives it to the working LP.
void LastDigits::update_gradients() {
  for (const Side side : kSides) repair(whole_.box[side], point_.value[side]);
  const Box& weights = whole_.box[kWeights];
  scatter(point_.value[kDuals], rows_, lp_.duals);
  point_.gradient[kWeights].assign(weights.size(), 0);
  for (Index l = 0; const Vector& gradient : lp_.gradients(lp_.duals)) {
    std::copy_n(weights.part(point_.value[kWeights], l).begin(), gradient.size(),
                lp_.weights[l].values.begin());
    std::ranges::copy(gradient, weights.part(point_.gradient[kWeights], l++).begin());
  }
  point_.gradient[kDuals] = gather(lp_.margins(), rows_);
  for (double& gradient : point_.gradient[kDuals]) gradient = -gradient;
}

void LastDigits::write_back(Team& team) {
  update_gradients();
  lp_.multipliers =
      best_response(whole_.box[kWeights], point_.gradient[kWeights], team).multipliers;
}

// Those that are off their bounds or at the wrong one, and half as many again that are nearest to
// the margin.
Index LastDigits::mark_open_rows(std::vector<bool>& marks, Team& team) const {
  const Box& box = whole_.box[kDuals];
  const auto& [duals, gradient] = std::tie(point_.value[kDuals], point_.gradient[kDuals]);
  const double multiplier = best_response(box, gradient, team).multipliers[0];
  marks.resize(rows_.size());
  std::vector<std::pair<double, Index>> settled;
  for (Index r = 0; r < ssize(rows_); ++r) {
    const double reduced_cost = gradient[r] - multiplier;
    if (duals[r] != (reduced_cost > 0 ? box.upper[r] : 0)) marks[rows_[r]] = true;
    if (!marks[rows_[r]]) settled.emplace_back(std::abs(reduced_cost), rows_[r]);
  }
  std::ranges::sort(settled);
  settled.resize(std::min(settled.size(), (rows_.size() - settled.size()) / 2 + 20));
  for (const auto& each : settled) marks[each.second] = true;
  return std::ranges::count(marks, true);
}

Selection LastDigits::everything() const {
  return {up_to(whole_.box[kWeights].size()), up_to(ssize(rows_))};
}

Selection LastDigits::basic_variables() const {
  Selection selection = everything();
  for (const Side side : kSides) {
    const Vector depth = depths(whole_.box[side], point_.value[side]);
    std::erase_if(selection[side], [&](Index i) { return depth[i] < kTuning.finish.at_bound; });
  }
  const Box& box = whole_.box[kWeights];
  std::vector<bool> is_met(box.size());
  for (const Index r : gather(rows_, selection[kDuals])) {
    for (const Index slot : {lp_.rows[r].own, lp_.rows[r].rival}) {
      const auto& [sample, label, terms] = lp_.slots[slot];
      for (const Index weight : terms.weights) is_met[box.starts[label] + weight] = true;
      is_met[box.starts[label + 1] - 1] = true;
    }
  }
  std::erase_if(selection[kWeights], [&](Index i) { return !is_met[i]; });
  return selection;
}

// A grouped block whose one group has no entries is a plain sparse matrix.
Subproblem LastDigits::subproblem(const Selection& selection) const {
  Restriction part(whole_, point_, selection);
  std::vector<std::shared_ptr<const ExactBlock>> blocks;
  for (Index l = 0; l < ssize(slots_); ++l) {
    std::vector<std::pair<Indices, Vector>> columns(whole_.box[kWeights].size(l));
    for (std::int32_t line = 0; line < ssize(part.samples[l]); ++line) {
      const SparseTerms& terms = lp_.slots[slots_[l][part.samples[l][line]]].terms;
      for (Index e = 0; e < ssize(terms.weights); ++e) {
        columns[terms.weights[e]].first.push_back(line);
        columns[terms.weights[e]].second.push_back(terms.scores[e]);
      }
    }
    const auto block = std::make_shared<GroupedBlock>(Indices(part.samples[l].size()), 1);
    for (const Index k : part.sources[l])
      block->add_column(columns[k].first, columns[k].second.data(), 1);
    blocks.push_back(block);
  }
  return {std::move(part), std::move(blocks)};
}

Index LastDigits::refine(const std::vector<bool>& marks, double target, Team& team) {
  Selection selection = everything();
  std::erase_if(selection[kDuals], [&](Index r) { return !marks[rows_[r]]; });
  Stopping stopping(target * lp_.budget);
  const DualityGap before(whole_, point_, team);
  InteriorPoint method(subproblem(selection), before.multipliers(),
                       stopping.first_gap(before.total), team);
  Index steps = 0;
  for (; stopping.goes_on(steps, team); ++steps) {
    const std::optional<InteriorPoint::Step> step = method.next_step();
    if (!step) break;
    method.take(*step);
    const Point point = method.subproblem().repaired(team);
    const double gap = DualityGap(method.subproblem().saddle, point, team).total;
    if (!stopping.is_best(gap, method.complementarity())) continue;
    for (const Side side : kSides) scatter(point.value[side], selection[side], point_.value[side]);
  }
  write_back(team);
  return steps;
}

bool LastDigits::finish(const Selection& selection, const Backend& backend, Team& team) {
  double largest = 0;
  for (const WorkingLp::Slot& slot : lp_.slots) {
    for (const double score : slot.terms.scores) largest = std::max(largest, std::abs(score));
  }
  const bool is_solved = largest > 0 && !selection[kDuals].empty() &&
                         solve_directly(subproblem(selection), selection, largest, lp_.budget,
                                        std::nullopt, backend, point_, team);
  if (is_solved) write_back(team);
  return is_solved;
}

}  // namespace lindep
