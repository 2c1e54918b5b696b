// The two halves of a fit on their own: the posteriors, and the LP for any solver.
#pragma once

#include <memory>

#include "lindep/control.hpp"
#include "lindep/options.hpp"
#include "lindep/targets.hpp"

namespace lindep {

struct Densities;

/// Each feature's class posteriors, from kernel densities. Safe to share between threads.
class Posteriors {
 public:
  /// Fits. Unless it is null, `training` gets the posteriors of these very rows, laid out as by
  /// `transform`, with each row left out if the options say so.
  Posteriors(const MatrixView& features, const Targets& targets, const DensityOptions& options = {},
             std::vector<double>* training = nullptr, const Control& control = {});

  /// Rows by features by classes: as a matrix of `features.rows` rows, it is LCDM's input.
  [[nodiscard]] std::vector<double> transform(const MatrixView& features,
                                              const Control& control = {}) const;

  [[nodiscard]] const std::vector<Label>& classes() const { return classes_; }
  [[nodiscard]] std::vector<double> bandwidths() const;  ///< Classes by features.
  [[nodiscard]] Index n_fallbacks() const;               ///< As in Report.

  // Moving copies, so that none is ever empty.
  Posteriors(const Posteriors&) = default;
  Posteriors& operator=(const Posteriors&) = default;
  ~Posteriors() = default;

 private:
  std::vector<Label> classes_;
  std::shared_ptr<const Densities> densities_;
};

/// Minimise `cost . x`, with x and A x between their bounds, which may be infinite.
struct CscProgram {
  std::vector<double> cost, col_lower, col_upper;
  std::vector<double> row_lower, row_upper;
  std::vector<std::int32_t> starts, indices;  ///< Of A, by compressed columns.
  std::vector<double> values;
};

/// The whole of the paper's equation 17 or 18, for input as to `fit_lcdm`.
///
/// Columns: the weights, classes by sources; the margin; a slack per margin row. Rows: the margins,
/// by sample and then rival class; each class's sum of weights.
[[nodiscard]] CscProgram assemble_lp(const MatrixView& probabilities, const Targets& targets,
                                     double nu, double max_deviation = 1);

}  // namespace lindep
