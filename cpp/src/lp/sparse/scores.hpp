// A score tensor that is mostly zeros, of which only the weights that meet some score are stored.
//
// The LP is that of lp/problem/saddle.hpp, with a weight for each of K sources and L classes. A
// weight that is not stored changes no margin, but still counts in its class's sum.
#pragma once

#include "base/team.hpp"

namespace lindep {

/// Some stored weights, and the scores that they multiply.
struct SparseTerms {
  Indices weights;
  Vector scores;
};

class SparseScores : Interface {
 public:
  struct Shape {
    Index n_samples = 0;
    Index n_sources = 0;
    Index n_classes = 0;
    double operations = 0;  ///< Roughly, of `sum` for one sample.
  };

  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// The class of each stored weight.
  [[nodiscard]] virtual std::span<const std::uint16_t> classes() const = 0;

  // Both may be called from several threads at once.

  /// Writes a line of weighted sums by class for each of some samples. It is fastest for about
  /// `kBlock` of them.
  virtual void sum(Positions samples, Values weights, double* lines) const = 0;
  static constexpr Index kBlock = 128;

  /// The terms of one of those sums, without the zeros.
  [[nodiscard]] virtual SparseTerms terms(Index sample, Index label) const = 0;

  /// As `sum`, for any number of samples.
  void sum_all(Positions samples, Values weights, double* lines, Team& team) const {
    team.run_blocks(ssize(samples), kBlock, shape_.operations * static_cast<double>(samples.size()),
                    [&](Index begin, Index end, int) {
                      sum(samples.subspan(begin, end - begin), weights,
                          lines + begin * shape_.n_classes);
                    });
  }

 protected:
  Shape shape_;
};

}  // namespace lindep
