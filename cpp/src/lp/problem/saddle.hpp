// Equations 17 and 18 of the paper as a bilinear saddle-point problem.
//
// A row is a sample j and a rival class l, and its margin is (B w)[row] = s[j, y_j] - s[j, l].
// Dualising the margin constraints removes rho and the slacks. Times the budget nu n, that leaves
//
//     max over weights w   min over duals u   of   u . B w
//
//     w in [1 - a, 1 + a], summing to K in each class;   u in [0, cost_j], summing to nu n.
//
// Shapes: n samples, L classes and K sources give L K weights and n (L - 1) rows.
//
// Each side ranges over a Box and ascends its own gradient: B' u for the weights, and -B w for the
// duals. So every stage of the solver is written once, for a Side.
//
// B is never formed. It has one Block per class, which maps that class's weights to its scores at a
// list of samples; a (class, sample) pair is called a slot, and a row is the difference of two
// slots. Restricting the problem to a working set fixes the other variables where they are. What
// they contribute stays in the gradients, which are only ever updated by increments.
#pragma once

#include <array>
#include <memory>

#include "lp/problem/box.hpp"

namespace lindep {

enum Side : std::uint8_t { kWeights, kDuals };
inline constexpr std::array kSides{kWeights, kDuals};
constexpr Side other(Side side) { return side == kWeights ? kDuals : kWeights; }

template <class T>
using BothSides = std::array<T, 2>;

struct Point {
  BothSides<Vector> value, gradient;
};

/// Some of the weights and rows, in ascending order.
using Selection = BothSides<Indices>;

/// Adds `more` to `selection`, and says whether any of it was new.
bool extend(Selection& selection, const Selection& more);

/// Where each of the variables of `part` stands in `all`, which has them all.
Selection positions_in(const Selection& all, Selection part);

/// One class's scores, slots by weights.
class Block {
 public:
  Block() = default;
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  virtual ~Block() = default;

  virtual void multiply(const double* weights, double* by_slot) const = 0;
  /// Adds the transposed product to `by_weight`, and returns how many bytes it read.
  virtual Index add_transposed(const double* by_slot, double* by_weight) const = 0;
  [[nodiscard]] virtual Index bytes() const = 0;
};

/// A row that involves a class, the slot of that class's block that it reads, and with which sign.
struct Incidence {
  std::int32_t row, slot;
  double sign;
};

struct Saddle {
  using Blocks = std::vector<std::shared_ptr<const Block>>;
  BothSides<Box> box;
  Indices own, rival;              ///< By row, the slots of its two scores.
  std::vector<Index> slot_starts;  ///< By class.
  Blocks blocks;

  [[nodiscard]] Index n_classes() const { return box[kWeights].n_groups(); }
  [[nodiscard]] Index n_slots(Index label) const {
    return slot_starts[label + 1] - slot_starts[label];
  }
  [[nodiscard]] Index class_of(Index slot) const;
  [[nodiscard]] Index bytes() const;
  [[nodiscard]] std::vector<std::vector<Incidence>> incidences() const;  ///< By class.

  /// Runs a task for each class, those with the largest blocks first: sizes differ a hundredfold.
  void for_each_class(double operations, Team& team, const Team::Task& task) const;

  /// Adds to the other side's `gradient` the effect of a `change` in this side's values. Returns
  /// the bytes of the blocks that it read.
  Index update_gradient(Side side, const Vector& change, Vector& gradient, Team& team) const;

  /// Gives one side of `point` new values, and the other side the gradient that follows.
  Index move(Side side, const Vector& value, Point& point, Team& team) const;

  /// The coefficient of each slot's score in u . B w.
  [[nodiscard]] Vector slot_coefficients(const Vector& duals) const;
};

/// The saddle problem on a selection. Its blocks are for the caller to fill.
struct Restriction {
  Restriction(const Saddle& whole, const Point& at, const Selection& selection);

  Saddle saddle;
  Point point;
  std::vector<Indices> samples, sources;  ///< By class, the rows and columns of its block.
};

/// What both sides could gain by their best responses: the LP's duality gap, times the budget.
struct DualityGap {
  DualityGap() = default;
  DualityGap(const Saddle& saddle, const Point& point, Team& team);

  [[nodiscard]] BothSides<Vector> multipliers() const {
    return {best[kWeights].multipliers, best[kDuals].multipliers};
  }

  BothSides<BestResponse> best;
  double total = 0;
};

}  // namespace lindep
