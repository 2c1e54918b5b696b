// Which share of a column's statistic is signal, by empirical Bayes.
//
// A statistic is (1 + t) times a chi-squared variable, where t is zero for noise. The law of t is
// fitted to all the columns by the EM algorithm, on a grid of strengths. A statistic's share of
// signal is then the expected t / (1 + t). Being a posterior mean, it stays right for a column that
// was picked for its large statistic (Efron, "Tweedie's formula and selection bias", 2011).
#pragma once

#include "base/support.hpp"

namespace lindep {

class SignalLaw {
 public:
  /// NaN does not count.
  SignalLaw(std::span<const float> statistics, double freedom);

  /// What a statistic would exceed its mean under noise by, on new rows.
  [[nodiscard]] double signal(double statistic) const;

 private:
  [[nodiscard]] double bin_of(double statistic) const;

  double bins_per_unit_;
  Vector shares_;  // At each bin's centre.
};

}  // namespace lindep
