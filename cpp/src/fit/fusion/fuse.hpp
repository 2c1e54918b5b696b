// From any sources' training scores to fusions: the LP, then the temperature.
#pragma once

#include "fit/fusion/newton.hpp"
#include "fit/options.hpp"
#include "model/fusion.hpp"

namespace lindep {

void check_options(const FusionOptions& options, Index n_classes);

/// One fit's checked options, and what follows from them and the labels.
class Fuser {
 public:
  /// Both arguments must outlive this.
  Fuser(const Samples& samples, const FusionOptions& options);

  /// Each sample's weight times its class's, scaled so that the largest is 1.
  [[nodiscard]] const Vector& costs() const { return costs_; }
  [[nodiscard]] const Vector& log_priors() const { return log_priors_; }
  [[nodiscard]] Outcomes outcomes() const { return {samples_.labels, costs_, log_priors_}; }
  [[nodiscard]] bool chooses_deviation() const { return !options_.path.front().max_deviation; }
  [[nodiscard]] bool is_sum_rule(Setting automatic) const;

  /// The memory to fuse a tensor with this many lines in all. Throws TooLarge past a limit of size.
  [[nodiscard]] double bytes(const Scores::Shape& shape, double n_lines) const;

  /// One fusion for each setting of the path. Their sources and link are for the caller to set.
  /// Any `slack_costs` take the place of `costs()` in the LP alone. `sums` gets each fusion's
  /// weighted sums of the scores, classes by samples.
  [[nodiscard]] std::vector<Fusion> fuse(const Scores& scores, Setting automatic, Team& team,
                                         Values slack_costs = {},
                                         std::vector<Vector>* sums = nullptr) const;

 private:
  const Samples& samples_;
  const FusionOptions& options_;
  Vector costs_;
  Vector log_priors_;
};

/// Each row's cost times its class's total to a negative power, so that a rare class counts for
/// more. The largest is 1.
Vector tempered_costs(Positions labels, Values costs, Index n_classes);

/// Throws TooLarge unless there is this much memory for a fit of this shape.
void require_room(const Scores::Shape& shape, double bytes);

/// From lines with a value for each of the LP's sources to lines with one for every source. A
/// source that was not in the LP gets `idle`.
Vector over_all_sources(const Vector& values, Positions in_lp, Index n_lines, Index n_sources,
                        double idle);

}  // namespace lindep
