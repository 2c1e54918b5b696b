// Where to cut the ranked columns, with no folds and no threshold.
//
// A sum over some columns has the signal S, which is the sum of theirs, and the variance V, which
// is the sum of their statistics. Its accuracy grows with S^2 / V, so the best columns are the
// leading ones with the greatest such ratio. Where the signal is spread, that is nearly all of
// them, and then none is dropped.
//
// Each wide view has laws of its own, and is cut by itself. The narrow views share theirs. A view
// that is at chance as a whole is dropped if its noise would hide the others' signal.
#pragma once

#include "fit/profile/screen.hpp"
#include "fit/selection/signal_law.hpp"

namespace lindep {

class Cut {
 public:
  /// The views are disjoint. A column that is in none has no statistics, and is never dropped.
  Cut(const Statistics& statistics, double freedom, const std::vector<Indices>& views);

  /// Whether to screen at all. No cut could gain enough among very few columns, or with many rows
  /// for each.
  static bool may_pay(const Samples& samples, Index n_columns);

  [[nodiscard]] bool drops_any() const;

  /// The ascending columns to keep. By other statistics, as a fold's, each view keeps as many.
  [[nodiscard]] Indices kept(const Statistics& statistics) const;

  /// Adds to some ascending columns a few of each view whose gaps tell of the class. They must
  /// stand out from the view's other columns, since a view that is absent says nothing.
  void add_informative_gaps(const Statistics& statistics, Indices& columns) const;

  /// The `count` columns of the most signal, the best first, whatever their views.
  [[nodiscard]] Indices leading(const Statistics& statistics, Index count) const;

  /// Whether a column tells more by the classes' spreads than by their locations.
  [[nodiscard]] bool is_of_spread(const Statistics& statistics, Index column) const;

  /// The share of what these columns show that new rows would show too.
  [[nodiscard]] double reliability(const Statistics& statistics, Positions columns) const;

 private:
  struct Family {
    Indices columns;
    SignalLaw location, spread;
    Index n_kept;
  };

  /// A column's larger signal, and that statistic. Both are zero if it can tell nothing.
  struct Strength {
    float signal, statistic;
    std::int32_t column;
  };
  [[nodiscard]] Strength strength(const Statistics& statistics, Index column) const;

  /// The best `count`, and any that tie with the last, since their order must not choose.
  [[nodiscard]] std::vector<Strength> ranked(const Statistics& statistics, Positions columns,
                                             Index count) const;

  double freedom_;
  std::vector<Family> families_;
  Indices family_of_;  // By column.
};

}  // namespace lindep
