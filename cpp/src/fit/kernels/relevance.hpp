// A weight for each of a view's dimensions.
//
// Relevance is the share of a dimension's variance that lies between the classes. It is fitted to
// the labels, so a row that helped to fit it looks closer to its own class than a new row would:
// among thousands of features, enough to make noise look perfect. A held-out row is therefore
// weighted by the relevance of the other rows, which a few running sums give.
#pragma once

#include "fit/members/hold_outs.hpp"
#include "model/kernels/pool.hpp"

namespace lindep {

class Relevance {
 public:
  /// `samples` must outlive this.
  Relevance(const Points& points, const Samples& samples);

  [[nodiscard]] Vector weights() const;

  /// Those of the other samples, for dense points.
  [[nodiscard]] Vector weights_without(Positions set) const;

  /// A query for each entry of the hold-outs, weighted by the relevance of the rows outside its
  /// set.
  template <class Real>
  Queries<Real> weigh_held_out(const HoldOuts& sets, Arena& arena, Team& team) const;

 private:
  /// Weighted sums over some rows, by dimension.
  struct Sums {
    explicit Sums(Index n) : values(n), squares(n), by_class(n) {}
    Vector values, squares;
    Vector by_class;  ///< Of each class's squared sum over its mass.
  };
  struct Scratch;

  [[nodiscard]] double mass_of(Index j) const { return samples_.weights[j] * points_.present[j]; }
  void weights_without(Positions set, Scratch& scratch) const;

  Points points_;
  const Samples& samples_;
  double mass_;
  Vector masses_;
  Vector sums_;  // Classes by dimensions.
  Sums all_;
};

}  // namespace lindep
