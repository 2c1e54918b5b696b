// Factors for a few sets of left-out class scores, by log loss.
#pragma once

#include "fit/fusion/fuse.hpp"

namespace lindep {

class Stacking {
 public:
  /// It uses the samples that have a cost, or as many of those as the factors need.
  Stacking(const Samples& samples, Values costs, Values log_priors);

  /// The positions of those among the samples. All scores here are classes by these.
  [[nodiscard]] Positions rows() const { return rows_.rows; }
  [[nodiscard]] Outcomes outcomes() const { return {rows_.labels, rows_.weights, log_priors_}; }

  /// From classes by all the samples.
  [[nodiscard]] Vector take(Values by_class) const;

  /// From rows by sets by classes.
  [[nodiscard]] std::vector<Vector> split(Values lines) const;

  /// No factor is negative. Any `fixed` ones are given.
  [[nodiscard]] LogLossFit fit(std::span<const Vector> scores,
                               std::span<const std::optional<double>> fixed, Team& team) const;

  /// By how much a row's own class leads the mean of all, with the classes equal.
  [[nodiscard]] double lead(Values scores) const;

 private:
  Samples rows_;
  Vector log_priors_;
};

}  // namespace lindep
