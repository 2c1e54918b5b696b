// What a fit is given, in either language.
#pragma once

#include <optional>
#include <variant>

#include "fit/profile/profile.hpp"
#include "fit/profile/related_rows.hpp"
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
  MatrixView x;  ///< The columns that `layout` reads, or every input.
  Layout layout;
  Samples samples;
  Indices groups{};       ///< One number for each row, or none. Members hold a group out whole.
  Indices categorical{};  ///< Columns of level codes, besides those whose levels have names.
  std::vector<Split> splits{};  ///< If there are any, members hold out these.
  std::vector<Split> folds{};   ///< For `runs_folds`. If there are none, the fit deals its own.
  std::vector<OutsideMember> outside_members{};
  MatrixView outside{};          ///< Their held-out logits, as in model/members/outside.hpp.
  ColumnStore* store = nullptr;  ///< If there is one, `x` has only its shape.

  /// LFDM's votes also count so many rows that `x` lacks. Its last rows, one for each class and
  /// without weight, then hold the sums of their cells' `cell_mass`.
  Index n_summed = 0;

  /// The caller's layout then lists no columns, as there may be billions.
  [[nodiscard]] bool has_every_input() const { return layout.columns.empty() && x.columns > 0; }

  [[nodiscard]] Index first_sum() const { return x.rows - (n_summed > 0 ? samples.n_classes : 0); }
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
};

/// The class priors that the sources' probabilities hold: equal ones, or as the rows show.
enum class SourcePriors : std::uint8_t { equal, fitted };

constexpr auto names_of(SourcePriors) { return std::array{"equal", "fit"}; }

/// LFDM. The data say which columns are categorical, and the density's options do not.
struct FeatureSettings {
  DensityOptions density;
  std::optional<bool> signed_weights{};  ///< Automatic if empty.
  bool only_densities = false;           ///< No column votes, as for `Posteriors`.
};

/// Classifiers on views, and what fuses them.
struct MemberSettings {
  Indices pooled_views;  ///< Those that get kernel members.
  Combiner combiner = Combiner::automatic;
  Index max_centres = 0;  ///< Automatic if zero.
};

/// A blend of saved outputs.
struct BlendSettings {
  std::vector<Output> outputs;
  std::optional<Index> max_sources{};
  /// Members' scores come from leaving rows out, which a negative weight could turn into a leak.
  bool allows_negative_weights = true;
  double copies = 1;  ///< The rows for each distinct one.
};

/// The paper's LCDM, on saved probabilities.
struct PosteriorSettings {
  SourcePriors priors = SourcePriors::equal;
};

struct FitSettings {
  template <class Method>
  [[nodiscard]] const Method* as() const {
    return std::get_if<Method>(&method);
  }
  [[nodiscard]] bool reads_features() const {
    return as<FeatureSettings>() != nullptr || as<MemberSettings>() != nullptr;
  }
  /// Whether the caller's folds are wanted.
  [[nodiscard]] bool runs_folds() const { return fusion.path.size() > 1 || calibrate; }

  std::variant<FeatureSettings, MemberSettings, BlendSettings, PosteriorSettings> method;
  FusionOptions fusion{};
  bool calibrate = false;               ///< Fit the temperature on the folds' held-out rows.
  std::optional<Index> max_features{};  ///< For methods that read features. Automatic if empty.
};

/// A fit's data and settings for some of the columns, and what has been learnt of them.
struct Part {
  /// The given folds or else five of its own, without any that lack a second class to train on.
  [[nodiscard]] std::vector<Split> folds(std::span<const Split> given) const;

  /// The part for some ascending columns, which `x` holds. It has no profile yet.
  [[nodiscard]] Part with_columns(const MatrixView& x, Positions columns) const;

  /// A view's columns that hold no levels and are not always filled, if at least so many of them
  /// have a value, and most of their cells are zeros. Otherwise none.
  [[nodiscard]] Indices sparse_columns(Indices view, Index least) const;

  void take_profile(Team& team) { profile = Profile(data.x, data.samples, team); }

  TrainingData data;
  FitSettings settings;
  RelatedRows related{};
  Profile profile{};
};

}  // namespace lindep
