#include "lp/finish/finish.hpp"

#include <cmath>

#include "linalg/dense.hpp"
#include "lp/finish/assemble.hpp"
#include "lp/tuning.hpp"

namespace lindep {
namespace {

// The variables of a group that are off their bounds, or else the one that is most nearly so.
void add_inner(const Box& box, Index group, const Vector& depth, Indices& inner, Vector& x) {
  if (box.size(group) == 0) return;
  const double least = std::min(kTuning.finish.at_bound, std::ranges::max(box.part(depth, group)));
  for (Index i = box.starts[group]; i < box.starts[group + 1]; ++i) {
    if (depth[i] >= least) {
      inner.push_back(static_cast<std::int32_t>(i));
    } else {
      x[i] = x[i] - box.lower[i] < box.upper[i] - x[i] ? box.lower[i] : box.upper[i];
    }
  }
}

// Marks the `n` of `variables` that are furthest from a bound.
std::vector<bool> deepest(const Indices& variables, const Vector& depth, Index n) {
  Indices order = up_to(ssize(variables));
  std::ranges::stable_sort(order, std::greater(), [&](Index i) { return depth[variables[i]]; });
  std::vector<bool> marked(variables.size());
  for (Index i = 0; i < std::min(n, ssize(order)); ++i) marked[order[i]] = true;
  return marked;
}

}  // namespace

bool solve_directly(const Subproblem& subproblem, const Selection& selection, double largest,
                    double budget, const std::optional<Basis>& basis, const Backend& backend,
                    Point& point, Team& team) {
  // The back end's tolerances are absolute, so it gets scores of size 1, and no tiny budget.
  LinearProgram lp = assemble(subproblem, largest, team);
  const double dual_unit = std::min(budget, 1.0);
  for (double& cost : lp.cost) cost /= dual_unit;
  const auto sizes = std::pair(lp.cost.size(), lp.row_lower.size());
  std::optional<Vertex> vertex = backend(std::move(lp), basis, team);
  if (!vertex || std::pair(vertex->columns.size(), vertex->row_duals.size()) != sizes ||
      !std::isfinite(dot(vertex->columns, vertex->columns) +
                     dot(vertex->row_duals, vertex->row_duals))) {
    return false;
  }
  for (double& dual : vertex->row_duals) dual *= dual_unit;
  scatter(vertex->columns, selection[kWeights], point.value[kWeights]);
  scatter(vertex->row_duals, selection[kDuals], point.value[kDuals]);
  return true;
}

Crossover::Crossover(const Problem& problem, const Subproblem& subproblem,
                     const Selection& in_whole, Point whole_point, Team& team)
    : point(std::move(whole_point)) {
  const Saddle& saddle = subproblem.saddle;
  const auto& [weights, duals] = saddle.box;
  const BothSides<Vector> depth{depths(weights, subproblem.point.value[kWeights]),
                                depths(duals, subproblem.point.value[kDuals])};
  BothSides<Vector> snapped = subproblem.point.value;
  Selection inner;
  add_inner(duals, 0, depth[kDuals], inner[kDuals], snapped[kDuals]);

  // A class in no active row has a whole face of optimal weights, and keeps its central ones. So
  // does the second of two mirrored classes, since only the sum of the two matters.
  Vector all_duals = point.value[kDuals];
  scatter(snapped[kDuals], in_whole[kDuals], all_duals);
  const Saddle& whole = problem.saddle();
  std::vector<bool> active(whole.n_classes());
  for (Index r = 0; r < ssize(all_duals); ++r) {
    if (all_duals[r] > 0)
      active[whole.class_of(whole.own[r])] = active[whole.class_of(whole.rival[r])] = true;
  }
  if (problem.sources().mirrored()) active[1] = false;
  Index n_sums = 0;
  for (Index l = 0; l < whole.n_classes(); ++l) {
    active[l] = active[l] && weights.size(l) > 0;
    if (active[l]) add_inner(weights, l, depth[kWeights], inner[kWeights], snapped[kWeights]);
    n_sums += static_cast<Index>(active[l]);
  }

  // A basis has a column for each binding row: rho, and the weights that are furthest from a bound.
  const Index n_tight = std::min(ssize(inner[kDuals]), ssize(inner[kWeights]) - n_sums + 1);
  const Index n_basic = n_tight + n_sums - 1;
  surplus = ssize(inner[kWeights]) + ssize(inner[kDuals]) - n_basic - n_tight;

  const auto status = [&](Side side, Index i, bool basic) {
    const Box& box = saddle.box[side];
    if (basic) return Basis::kBasic;
    return 2 * snapped[side][i] > box.lower[i] + box.upper[i] ? Basis::kUpper : Basis::kLower;
  };
  const std::vector<bool> basic = deepest(inner[kWeights], depth[kWeights], n_basic);
  for (Index i = 0; i < ssize(basic); ++i)
    basis.columns.push_back(status(kWeights, inner[kWeights][i], basic[i]));
  basis.columns.push_back(Basis::kBasic);
  const std::vector<bool> tight = deepest(inner[kDuals], depth[kDuals], n_tight);
  for (Index r = 0; r < ssize(tight); ++r) {
    // A dual at its upper bound has its slack in the basis, and one at zero the row itself.
    const Basis::Status dual = status(kDuals, inner[kDuals][r], tight[r]);
    basis.columns.push_back(dual == Basis::kUpper ? Basis::kBasic : Basis::kLower);
    basis.rows.push_back(dual == Basis::kLower ? Basis::kBasic : Basis::kLower);
  }
  for (const bool binds : active) basis.rows.push_back(binds ? Basis::kLower : Basis::kBasic);

  Point moved = subproblem.point;
  for (const Side side : kSides) saddle.move(side, snapped[side], moved, team);
  for (const Side side : kSides) {
    scatter(moved.value[side], in_whole[side], point.value[side]);
    scatter(moved.gradient[side], in_whole[side], point.gradient[side]);
    selection[side] = gather(in_whole[side], inner[side]);
  }
}

double finish_allowance(double pass_cost) {
  return std::max(std::pow(pass_cost / (2 * kTuning.finish.long_pass), 0.25), 1.0);
}

bool Crossover::too_costly(double pass_cost) const {
  const auto& tuning = kTuning.finish;
  const Index n_weights = ssize(selection[kWeights]);
  if (pass_cost <= tuning.long_pass)
    return surplus > tuning.max_surplus || n_weights > tuning.max_weights;
  const double allowance = finish_allowance(pass_cost);
  return static_cast<double>(surplus) > allowance * tuning.max_surplus_beside_pass ||
         static_cast<double>(n_weights) > allowance * tuning.max_weights_beside_pass;
}

}  // namespace lindep
