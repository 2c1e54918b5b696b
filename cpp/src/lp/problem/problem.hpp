// The whole LP for one choice of nu and max_deviation.
#pragma once

#include "lp/problem/subproblem.hpp"

namespace lindep {

struct Setting {
  double nu = 0;
  double max_deviation = 0;
  bool signed_weights = false;  ///< Whether a weight may go below 0, down to 1 - max_deviation.

  [[nodiscard]] double least_weight() const {
    return signed_weights ? 1 - max_deviation : std::max(1 - max_deviation, 0.0);
  }
};

/// Beyond these bounds the LP no longer changes: no dual can reach its bound, or no weight.
Setting bounded(Setting setting, Values costs, Index n_sources);

class Problem {
 public:
  /// A sample's slack costs its entry of `costs`, relative to the others.
  Problem(const MergedSources& sources, Positions labels, Values costs, Setting setting);

  [[nodiscard]] const MergedSources& sources() const { return sources_; }
  [[nodiscard]] const Saddle& saddle() const { return saddle_; }
  [[nodiscard]] double budget() const { return saddle_.box[kDuals].totals[0]; }

  /// The saddle problem starts without blocks. This gives it the quantised ones.
  void attach(Saddle::Blocks blocks) { saddle_.blocks = std::move(blocks); }

  /// All zeros. It is not feasible, but fixed variables contribute nothing there.
  [[nodiscard]] Point origin() const;

  /// The weights of the sum rule, and the duals' gradient under them.
  [[nodiscard]] Point sum_rule() const;

  /// Makes the values feasible and computes their gradients in double precision, in one pass over
  /// the tensor.
  void evaluate(Point& point, Team& team) const;

  /// The same for one side's gradient, which depends on the other side's values alone. Returns the
  /// weights' scores, if it is the duals' gradient.
  Vector update_gradient(Side side, Point& point, Team& team) const;

  /// The steps before and after that pass, for several points that share it.
  [[nodiscard]] MergedSources::Factors factors(Point& point) const;
  void set_gradients(Point& point, Vector weight_gradient, const Vector& scores) const;

  [[nodiscard]] Subproblem subproblem(const Point& at, const Selection& selection, Team& team,
                                      const Subproblem* smaller = nullptr) const {
    return {{saddle_, at, selection}, sources_, team, smaller};
  }

  [[nodiscard]] Selection everything() const {
    return {up_to(saddle_.box[kWeights].size()), up_to(saddle_.box[kDuals].size())};
  }

  /// What a gap is relative to, when the objective is `objective`.
  [[nodiscard]] double gap_scale(double objective) const {
    return std::max(std::abs(objective), least_scale_);
  }

 private:
  [[nodiscard]] Vector dual_gradient(const Vector& scores) const;

  const MergedSources& sources_;
  Saddle saddle_;
  double least_scale_ = 0;
};

}  // namespace lindep
