// What a fit is asked for, and what it reports.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <vector>

#include "lindep/export.h"
#include "lindep/matrix.hpp"

namespace lindep {

enum class Bandwidth : std::uint8_t { automatic, pooled, normal, diffusion, given };
enum class Kernel : std::uint8_t { gaussian, epanechnikov, box, triangle };
enum class Link : std::uint8_t { linear, log };

/// What fuses the default model's members. Automatic is the blend, unless the link is linear.
enum class Combiner : std::uint8_t { automatic, blend, lcdm };

struct DensityOptions {
  Bandwidth bandwidth = Bandwidth::automatic;
  std::vector<double> given_bandwidths;  ///< Classes by features. Only for `Bandwidth::given`.
  Kernel kernel = Kernel::gaussian;
  std::optional<double> shrinkage;  ///< Samples' worth of pull to the prior; automatic if empty.
  /// Drop a training row's own kernel from its posteriors. If empty, `Posteriors` does, and LFDM
  /// chooses.
  std::optional<bool> leave_one_out;
  bool exact = false;  ///< Sum the kernels for every value, and keep no tables.

  // What an empty option picks may improve between releases.
  std::optional<bool> ranks{};   ///< Estimate the densities of each feature's ranks, from 0 to 1.
  std::optional<bool> hold{};    ///< Beyond the training range, keep the posteriors of its end.
  std::optional<bool> centre{};  ///< LFDM only: take each feature's mean score off its scores.
  /// Columns of level codes 0, 1, 2, ... An unseen one is missing.
  std::vector<Index> categorical{};
};

/// As `FitOptions::max_features`, it keeps every feature.
constexpr Index kAllFeatures = PTRDIFF_MAX;

/// How a fit ended: within the tolerance, out of time, or stopped short of it by rounding errors.
enum class Status : std::uint8_t { optimal, time_limit, stalled };

/// What produced the weights: HiGHS, lindep's own solver without HiGHS, or no solver at all.
enum class Finisher : std::uint8_t { highs, interior_point, sum_rule };

/// The certificate of a fit, and where its time went.
struct Report {
  double objective = 0;
  double lower_bound = 0;  ///< No weights have a smaller objective than this.
  double gap = 0;          ///< Their difference, relative to the objective or the mean margin.
  bool converged = false;  ///< Whether the gap is within the tolerance.
  Index core_rows = 0;     ///< The size of the last working set.
  Index core_weights = 0;
  struct Seconds {
    double posteriors = 0, prepare = 0, screen = 0, refine = 0, finish = 0, certify = 0;
  } seconds;
  struct Counts {
    Index screen_steps = 0, screen_bytes = 0, refine_steps = 0, rounds = 0;
  } counts;
  Index n_fallbacks = 0;  ///< Pairs of class and feature for which the diffusion rule had no root.
  Status status = Status::optimal;
  Finisher finished_by = Finisher::sum_rule;

  Index n_features = 0;  ///< Those that were offered, and those that `max_features` kept.
  Index n_kept = 0;

  double tolerance = 0;  ///< The gap that the fit had to reach. Files of 0.3.0 and before have 0.
  Index n_summed = 0;    ///< The rows that only added to the votes, and that the LP did not see.
};

/// The work would need more memory than the process can have, or passes a limit of size.
struct LINDEP_API TooLarge : std::length_error {
  using std::length_error::length_error;
};

}  // namespace lindep
