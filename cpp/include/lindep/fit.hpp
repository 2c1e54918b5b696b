// Fitting LFDM and LCDM. Bad input throws std::invalid_argument, and too large a job TooLarge;
// whether the optimum was reached is in the model's report.
#pragma once

#include <memory>
#include <optional>

#include "lindep/blend.hpp"
#include "lindep/model.hpp"
#include "lindep/targets.hpp"

namespace lindep {

/// A way to a vertex of the LP, from lindep/highs.hpp.
struct VertexSolver;

/// As `FitOptions::tolerance` it means 1e-8, or 1e-3 for sparse features whose last digits would
/// cost more than all the rest. Any other value is met as it is.
constexpr double kAutomaticTolerance = 1.000001e-8;

/// What an empty option picks may improve between releases. For `fit_lcdm` it is the paper's
/// LP: `nu` 0.5, `max_deviation` 1 and the linear link.
struct FitOptions {
  std::optional<double> nu;                ///< At most nu * rows margins are broken.
  std::optional<double> max_deviation;     ///< Of a weight from 1: 0 is the sum rule.
  std::optional<Link> link;                ///< The paper's is `Link::linear`.
  double tolerance = kAutomaticTolerance;  ///< Of the certified gap.
  std::vector<double> class_weights;       ///< One per class, or none.
  DensityOptions density;                  ///< LFDM only.

  /// If null, the fit ends with the interior-point method.
  std::shared_ptr<const VertexSolver> solver;

  std::vector<std::string> source_names;  ///< One per feature or classifier, or none.
  std::vector<View> views;  ///< Of features. If there are any, every column is in one.

  /// LFDM only: whether a weight may go below 0, down to 1 - `max_deviation`.
  std::optional<bool> signed_weights{};

  Combiner combiner = Combiner::automatic;  ///< `fit_views` only.

  /// For `fit_views` and `fit_lfdm`. If empty, noise is dropped where most features are noise. A
  /// number keeps a signature of so many, and kAllFeatures all.
  std::optional<Index> max_features{};

  std::optional<Index> max_sources{};  ///< `fit_blend` only: at most so many sources get weight.

  /// In place of one `nu` or `max_deviation`: the most accurate on five stratified folds, which
  /// keep groups and copies together.
  std::vector<double> nu_candidates{}, max_deviation_candidates{};
  bool calibrate = false;  ///< Fit the temperature on those folds' held-out rows.
};

/// The most accurate model, which Python calls `LCDMClassifier()`: kernel members on each of
/// `options.views`, blended on their held-out scores. Of `options.density` it reads only
/// `categorical`.
[[nodiscard]] Model fit_views(const MatrixView& features, const Targets& targets,
                              const FitOptions& options = {}, const Control& control = {});

/// Fuses the columns of `features`.
[[nodiscard]] Model fit_lfdm(const MatrixView& features, const Targets& targets,
                             const FitOptions& options = {}, const Control& control = {});

/// Fuses classifiers. Each row of `probabilities` holds one per class for each classifier in turn,
/// in the order of `targets.classes`, or of the sorted labels if that is empty. They must sum to 1
/// within 1e-3, or be NaN where a classifier gave none. Like `fit_blend`, it throws if the labels
/// show that columns are in another order; if `control.warn` is set and most sources are in order,
/// it only warns.
[[nodiscard]] Model fit_lcdm(const MatrixView& probabilities, const Targets& targets,
                             const FitOptions& options = {}, const Control& control = {});

/// Blends any models' held-out outputs: a weight for each by log loss, then LCDM's LP. Each row of
/// `x` holds the `outputs` in turn, with NaN where one is absent. `options.link` is not used, and
/// an empty `nu` or `max_deviation` is chosen from the rows.
[[nodiscard]] Model fit_blend(const MatrixView& x, const std::vector<Output>& outputs,
                              const Targets& targets, const FitOptions& options = {},
                              const Control& control = {});

}  // namespace lindep
