#include "lp/screen/cost.hpp"

#include <cmath>

#include "lp/problem/subproblem.hpp"
#include "lp/tuning.hpp"

namespace lindep {
namespace {

constexpr const auto& kCost = kTuning.cost;

double n_variables(const Saddle& saddle) {
  return static_cast<double>(saddle.box[kWeights].size() + saddle.box[kDuals].size());
}

}  // namespace

double refining_cost(const Saddle& part, const MergedSources& sources) {
  const double mean_lines =
      static_cast<double>(sources.n_lines()) / static_cast<double>(sources.size());
  const double height = sources.shape().n_groups > 0 ? kCost.sparse_entry * mean_lines : HUGE_VAL;
  double n_entries = 0;
  for (Index l = 0; l < part.n_classes(); ++l) {
    n_entries += std::min(height, static_cast<double>(part.n_slots(l))) *
                 static_cast<double>(part.box[kWeights].size(l));
  }
  return kCost.refine_steps * (kCost.refine_entry * n_entries +
                               std::ranges::min(newton_step_flops(part, height)) / kCost.flops +
                               kCost.refine_variable * n_variables(part) + kCost.refine_overhead);
}

double exact_pass_cost(const MergedSources& sources) {
  return kCost.exact_entry * static_cast<double>(sources.n_lines() * sources.shape().width());
}

double step_cost(const Saddle& part) {
  return kCost.step_variable *
         (n_variables(part) + static_cast<double>(part.slot_starts.back()) + kCost.step_overhead);
}

double choice_cost(const Saddle& whole) { return kCost.choice_variable * n_variables(whole); }

}  // namespace lindep
