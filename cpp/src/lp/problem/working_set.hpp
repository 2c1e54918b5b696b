// Choosing the variables that may still change. The others are fixed at their bounds.
//
// Moving a variable from one bound to the other loses its range times its reduced cost, and all the
// moves that lead to an optimum together lose about the duality gap. So a working set has the free
// variables, which lie between their bounds or at the wrong one, and of the rest those with the
// smallest reduced costs. This is reduced-cost fixing, used as a heuristic like the shrinking of
// SVM solvers (Joachims, "Making large-scale SVM learning practical", 1999): wrong guesses are
// repaired.
#pragma once

#include <numeric>

#include "lp/problem/saddle.hpp"
#include "lp/tuning.hpp"

namespace lindep {

/// `upper_quantile`, estimated from some of the keys if there are very many.
double rough_upper_quantile(const Vector& keys, const Vector& masses, double mass);

/// Reduced costs are divided by the variables' `sensitivities`, if any are given.
Indices choose_working_set(Side side, const Saddle& saddle, const Point& point,
                           const DualityGap& gap, Values sensitivities, const WorkingSetRule& rule,
                           Team& team);

/// Selects the whole of each group for which `wanted(group, number selected)` holds.
template <class Wanted>
void complete_groups(const Box& box, Indices& selected, const Wanted& wanted) {
  Indices completed;
  auto first = selected.begin();
  for (Index g = 0; g < box.n_groups(); ++g) {
    const auto last = std::lower_bound(first, selected.end(), box.starts[g + 1]);
    if (wanted(g, last - first)) {
      completed.resize(completed.size() + box.size(g));
      std::iota(completed.end() - box.size(g), completed.end(), box.starts[g]);
    } else {
      completed.insert(completed.end(), first, last);
    }
    first = last;
  }
  selected = std::move(completed);
}

}  // namespace lindep
