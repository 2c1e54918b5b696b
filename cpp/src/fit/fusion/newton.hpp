// The weights and offsets of least log loss, under a normal prior.
//
// The loss is convex in its M + L unknowns, so Newton's method needs few passes. Each step
// eliminates the offsets, and solves a small bound-constrained quadratic programme for the weights
// (Lee, Sun and Saunders, "Proximal Newton-type methods for minimizing composite functions", 2014).
#pragma once

#include <cmath>
#include <optional>

#include "fit/fusion/log_loss.hpp"

namespace lindep {

struct WeightPrior {
  double mean = 1;         ///< Also where the first search starts.
  double precision = 0;    ///< Infinite for a weight that is fixed at its mean.
  bool is_signed = false;  ///< Otherwise the weight is at least 0.
};

/// The penalty is half the sum of `precision * (weight - factor * mean)^2`. The factor is 1, or is
/// itself fitted, under a prior with the mean 1.
struct WeightPriors {
  std::vector<WeightPrior> each;
  double factor_precision = HUGE_VAL;
};

struct LogLossFit {
  Vector weights;
  Vector offsets;
  double loss = 0;  ///< Summed over the rows, with the offsets' penalty but not the weights'.
  // Only for source weights.
  Vector alone{};      ///< Each source's factor by itself, or zero if it is useless.
  double freedom = 0;  ///< Their effective number, which is how much the loss flatters them.
};

class Newton {
 public:
  /// It refers to all its arguments. The offsets' prior has the mean 0 and a positive precision,
  /// which is infinite for no offsets.
  Newton(std::span<const Leads> scores, const Outcomes& outcomes, double offset_precision,
         Team& team);

  /// A later call starts where the last one ended, and must fix the same weights.
  LogLossFit minimise(const WeightPriors& priors, double tolerance = 1e-6);

  // The rest need no pass. They take the loss as quadratic around the last minimum.

  struct Forecast {
    double minimum;  ///< Of the penalised loss.
    double volume;   ///< Adding this gives Laplace's approximation to minus the log evidence.
  };
  Forecast forecast(const WeightPriors& priors);

  /// At most `count` sources that lose least against them all, by forward selection. Those with a
  /// fixed weight come first.
  Indices best_sources(const WeightPriors& priors, Index count);

 private:
  struct Step {
    Vector weights;
    double slope = 0;  // The change in the penalised loss, without the loss's curvature.
    double change = 0;
    double volume = 0;
  };

  LogLoss::Slope evaluate(LogLossFit& at);
  void take_curvature();
  void take_slope(const LogLoss::Slope& slope);
  void solve_offsets(Vector& sides) const;
  [[nodiscard]] double hessian(Index m, Index k) const;
  [[nodiscard]] Vector times_hessian(const Vector& x) const;
  std::optional<double> solve(const WeightPriors& priors, Positions free, Vector& side);
  Step best_step(const WeightPriors& priors);
  [[nodiscard]] LogLossFit moved(const Step& step, double length) const;

  LogLoss loss_;
  double offset_precision_;
  Team& team_;
  LogLossFit at_;

  // The quadratic model of the loss at `at_`, as a function of the weights alone. Its Hessian is
  // `diagonal_` and the lower triangle of one matrix, whose upper triangle is factored.
  Vector gradient_, diagonal_;
  LogLoss::Curvature* curvature_ = nullptr;
  Cholesky offset_block_;
  Vector solved_;       // That block's inverse, times each source's couplings,
  Vector offset_step_;  // and times the offsets' gradient.
  double offset_gain_ = 0;
};

/// One source's scores for each row and class.
struct ClassScores {
  static ClassScores by_row(Values lines, Index n_classes) { return {lines.data(), n_classes, 1}; }
  static ClassScores by_class(Values columns, Index n_rows) { return {columns.data(), 1, n_rows}; }

  double operator()(Index row, Index label) const {
    return values[row * row_stride + label * class_stride];
  }

  const double* values;
  Index row_stride, class_stride;
};

Vector leads_of(ClassScores scores, const Outcomes& outcomes);

/// The fit of one source.
LogLossFit fit_log_loss(ClassScores scores, const Outcomes& outcomes, WeightPrior prior,
                        double offset_precision, Team& team);

/// The T for which softmax(scores / T + log priors) has the least loss.
double fit_temperature(ClassScores scores, const Outcomes& outcomes);

}  // namespace lindep
