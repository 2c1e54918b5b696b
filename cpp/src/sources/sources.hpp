// What a fitted model needs of its sources, whatever their kind.
//
// A source turns a row of input into one centred score per class, which is zero if it has nothing
// to say. Sources of one kind are fitted, stored and evaluated together. A model is a list of such
// sets, all of which read the same input, and one weight for each source and class.
#pragma once

#include <memory>

#include "base/team.hpp"

namespace lindep {

/// The weighted sum of some sources' scores, arranged for speed. Safe to share between threads.
class WeightedSum {
 public:
  WeightedSum() = default;
  WeightedSum(const WeightedSum&) = delete;
  WeightedSum& operator=(const WeightedSum&) = delete;
  virtual ~WeightedSum() = default;

  /// Adds to the (rows, classes) array `out`. `x` has been checked.
  virtual void add(const MatrixView& x, double* out, Team& team) const = 0;
};

class Sources {
 public:
  enum class Kind : std::uint8_t { probabilities, features, outputs };

  Sources() = default;
  Sources(const Sources&) = delete;
  Sources& operator=(const Sources&) = delete;
  virtual ~Sources() = default;

  [[nodiscard]] virtual Kind kind() const = 0;
  [[nodiscard]] virtual Index size() const = 0;
  [[nodiscard]] virtual Index n_inputs() const = 0;  ///< The columns of a row of input.

  /// Throws unless these sources can read `x`, which is `n_inputs()` wide.
  virtual void check(const MatrixView& x) const = 0;

  /// Writes the (rows, sources, classes) scores of a checked `x`.
  virtual void write_scores(const MatrixView& x, double* out, Team& team) const = 0;

  /// `weights` has a padded line for each source. The result refers to this object.
  [[nodiscard]] virtual std::unique_ptr<WeightedSum> weighted(Vector weights) const = 0;
};

}  // namespace lindep
