// The whole LP for one choice of nu and max_deviation.
#pragma once

#include "lp/core.hpp"

namespace lindep {

struct Setting {
  double nu = 0;
  double max_deviation = 0;
};

class Problem {
 public:
  /// A sample's slack costs its entry of `costs`, relative to the others.
  Problem(const Sources& sources, Positions labels, Values costs, Setting setting);

  [[nodiscard]] const Sources& sources() const { return sources_; }
  [[nodiscard]] const Saddle& saddle() const { return saddle_; }
  [[nodiscard]] double budget() const { return saddle_.box[kDuals].totals[0]; }

  /// Gives the saddle blocks, which it lacks at first. They can only be approximate ones.
  void attach(Saddle::Blocks blocks) { saddle_.blocks = std::move(blocks); }

  /// All zeros: not feasible, but a place from which nothing is frozen.
  [[nodiscard]] Point origin() const;

  /// The weights of the sum rule, and the duals' pull under them.
  [[nodiscard]] Point sum_rule() const;

  /// Makes the values feasible and computes their pulls in double precision, in one pass over the
  /// tensor.
  void evaluate(Point& point, Team& team) const;

  /// The two halves of that, for points that share their pass.
  [[nodiscard]] Sources::Factors factors(Point& point) const;
  void set_pulls(Point& point, Vector gains, const Vector& scores) const;

  [[nodiscard]] Core core(const Point& at, const Selection& selection, Team& team,
                          const Core* smaller = nullptr) const {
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
  [[nodiscard]] Vector pull_on_duals(const Vector& scores) const;

  const Sources& sources_;
  Saddle saddle_;
  double least_scale_ = 0;
};

}  // namespace lindep
