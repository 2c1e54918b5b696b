// From any sources' training scores to fusions: the LP, then the temperature.
#pragma once

#include "base/samples.hpp"
#include "fusion/fusion.hpp"
#include "lp/solver.hpp"

namespace lindep {

struct FusionOptions {
  struct Choice {
    std::optional<double> nu, max_deviation;  ///< Automatic if empty.
  };
  std::vector<Choice> path{{}};  ///< One fusion is fitted for each, starting from the one before.
  std::optional<Link> link;      ///< Automatic if empty.
  double tolerance = 1e-8;
  Vector class_weights;  ///< On the slacks' costs and the class shares; empty for all ones.
  Route route;
  std::optional<bool> signed_weights;  ///< Only for features. Automatic if empty.
};

/// The checks that do not depend on the data.
void check_options(const FusionOptions& options);
void check_setting(Setting setting, Index n_classes);

/// One fit's checked options, and what follows from them and the labels.
class Fuser {
 public:
  /// Both arguments must outlive this.
  Fuser(const Samples& samples, const FusionOptions& options);

  /// Each sample's weight times its class's, scaled so that the largest is 1.
  [[nodiscard]] const Vector& costs() const { return costs_; }
  [[nodiscard]] const Vector& log_priors() const { return log_priors_; }

  [[nodiscard]] bool chooses_deviation() const { return !options_.path.front().max_deviation; }

  /// Throws TooLarge unless there is room to fuse a tensor with this many lines in all, and for
  /// `other_bytes` besides.
  void require_room(const Scores::Shape& shape, double n_lines, double other_bytes) const;

  /// One fusion for each setting of the path. Their sources and link are for the caller to set.
  [[nodiscard]] std::vector<Fusion> fuse(const Scores& scores, Setting automatic, Team& team) const;

 private:
  const Samples& samples_;
  const FusionOptions& options_;
  Vector costs_;
  Vector log_priors_;
};

}  // namespace lindep
