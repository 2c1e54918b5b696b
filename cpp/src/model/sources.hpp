// What a fitted model needs of its sources, whatever their kind.
//
// A source turns a row of input into one centred score per class, which is zero if it has nothing
// to say. Sources of one kind are fitted, stored and evaluated together, as a set. A model is a
// list of such sets, and one weight for each source and class.
#pragma once

#include <memory>

#include "base/matrix_copy.hpp"
#include "base/team.hpp"
#include "model/file/bytes.hpp"

namespace lindep {

struct Input {
  /// The columns that the model reads: features, or the outputs that a combiner fuses.
  MatrixView x;
  /// The logits of any members that the caller runs itself, for the same rows.
  MatrixView outside{};

  /// Only if `x` is stored by rows.
  [[nodiscard]] Input slice(Index begin, Index end) const {
    return {slice_rows(x, begin, end), slice_rows(outside, begin, end)};
  }
};

/// What a set of sources adds to the class scores, on its way to being summed by view or by column.
struct Terms {
  const double* terms;             ///< Rows by sources by classes.
  Values factors;                  ///< Sources by classes: what multiplied the sources' scores.
  std::span<const Indices> views;  ///< The columns of `Input::x` that each view has; or none.
  double* sums;  ///< Rows by those views, or else by the columns, by classes. The terms are added.
};

/// For terms by column. A column that is in several views is shared equally among them.
void add_by_view(Index n_rows, Index n_columns, Index n_classes, const Terms& part, Team& team);

/// The weighted sum of some sources' scores, arranged for speed. Safe to share between threads.
class WeightedSum : Interface {
 public:
  /// Adds to the (rows, classes) array `out`.
  virtual void add(const Input& input, double* out, Team& team) const = 0;
};

class Sources : Interface {
 public:
  [[nodiscard]] virtual Index size() const = 0;

  /// Whether they suit an `Input::x` of this width.
  [[nodiscard]] virtual bool reads(Index n_columns) const = 0;

  /// Throws unless they can read these columns of `input.x`. The calls below take checked input
  /// that has no other columns.
  virtual void check(const Input& input, Positions columns) const = 0;

  /// Each writes (rows, sources, classes).
  virtual void write_scores(const Input& input, double* out, Team& team) const = 0;
  virtual void write_probabilities(const Input& input, double* out, Team& team) const = 0;

  /// `weights` has a padded line for each source. The result refers to this object. Members have
  /// none, since their combiner sums them.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the overrides keep the weights.
  [[nodiscard]] virtual std::unique_ptr<WeightedSum> weighted(Vector /*weights*/) const {
    return {};
  }

  virtual void share_out(const Input& input, const Terms& part, Team& team) const = 0;

  /// Their section of the model file. model/file/kinds.cpp has a reader for each tag.
  [[nodiscard]] virtual std::string_view tag() const = 0;
  virtual void write(format::Writer& out) const = 0;
};

}  // namespace lindep
