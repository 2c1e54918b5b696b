// What a fit is given, in either language.
#pragma once

#include <optional>

#include "base/samples.hpp"
#include "fit/selection/screen.hpp"
#include "lindep/blend.hpp"
#include "lp/solver.hpp"
#include "model/layout.hpp"

namespace lindep {

/// A member that the caller runs itself.
struct OutsideMember {
  Index view;
  Vector column_shares;  ///< How its importance is divided among its view's columns.
};

/// A matrix that is not in memory, and is read in blocks of columns.
class ColumnStore : Interface {
 public:
  /// Every column's statistic, for each screen.
  virtual std::vector<Statistics> measure(std::span<const MeasuredRows> screens, Team& team) = 0;

  /// Some ascending columns, stored by rows. They last as long as the store.
  virtual MatrixView take(Positions columns) = 0;
};

struct TrainingData {
  MatrixView x;  ///< The columns that `layout` reads. For features it may list none, to offer all.
  Layout layout;
  Samples samples;
  Indices groups{};  ///< One number for each row, or none. Members hold a group out whole.
  std::vector<Split> splits{};  ///< If there are any, members and votes hold out these.
  std::vector<Split> folds{};   ///< To choose among settings, and to calibrate.
  std::vector<OutsideMember> outside_members{};
  MatrixView outside{};          ///< Their held-out logits, as in model/members/outside.hpp.
  ColumnStore* store = nullptr;  ///< If there is one, `x` has only its shape.
};

struct FusionOptions {
  struct Choice {
    std::optional<double> nu, max_deviation;  ///< Automatic if empty.
  };
  std::vector<Choice> path{{}};  ///< One fusion is fitted for each, starting from the one before.
  std::optional<Link> link;      ///< Automatic if empty.
  std::optional<double> tolerance;  ///< Automatic if empty.
  Vector class_weights;   ///< On the slacks' costs and the class shares; empty for all ones.
  bool balanced = false;  ///< In their place, weights that give the classes equal totals.
  Route route;
  std::optional<bool> signed_weights;  ///< Only for features. Automatic if empty.
};

/// What the sources are.
enum class Method : std::uint8_t { features, members, outputs, posteriors };

constexpr auto names_of(Method) {
  return std::array{"features", "members", "outputs", "posteriors"};
}

/// The class priors that the sources' probabilities hold: equal ones, or as the rows show.
enum class SourcePriors : std::uint8_t { equal, fitted };

constexpr auto names_of(SourcePriors) { return std::array{"equal", "fit"}; }

struct FitSettings {
  Method method = Method::features;
  FusionOptions fusion;
  bool calibrate = false;  ///< Fit the temperature on the folds' held-out rows.

  std::optional<Index> max_features;  ///< For features and members. Automatic if empty.
  DensityOptions density;             ///< For features. Members read its `categorical`.

  Combiner combiner = Combiner::automatic;  ///< For members.
  Indices pooled_views;                     ///< Those that get kernel members.
  Index max_centres = 0;                    ///< Automatic if zero.

  std::vector<Output> outputs;  ///< For outputs.
  std::optional<Index> max_sources;
  /// Members' scores come from leaving rows out, which a negative weight could turn into a leak.
  bool allows_negative_weights = true;

  SourcePriors priors = SourcePriors::equal;  ///< For posteriors.

  std::vector<bool> sparse_views;  ///< For features, once the columns are chosen: which views vote.
};

/// A fit's data and settings, for some of the columns.
struct Part {
  TrainingData data;
  FitSettings settings;

  [[nodiscard]] bool has_votes() const {
    return std::ranges::count(settings.sparse_views, true) > 0;
  }
};

}  // namespace lindep
