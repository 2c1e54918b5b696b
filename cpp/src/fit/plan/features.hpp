// LFDM's plan: what "auto" means, from the profile and the options alone. docs/settings.md has the
// recipes, and docs/method.md their reasons.
#pragma once

#include "fit/densities/plan.hpp"
#include "fit/plan/notes.hpp"

namespace lindep {

/// What suits some columns that get densities. They are wide if they are at least as many as the
/// rows, and tied if most of them also hold one value in most rows.
enum class Regime : std::uint8_t { tall, wide, tied };

constexpr auto names_of(Regime) { return std::array{"tall", "wide", "tied"}; }

/// The choices that the data's shape makes. A fit's folds keep those of all its rows.
struct Regimes {
  std::vector<bool> votes;  ///< By view.
  Regime dense;             ///< Of the other views' columns, which are fitted together.
  std::string reason;
};

/// Whether the settings leave the kind of source open. Any that describes densities asks for them.
bool may_vote(const FitSettings& settings);

/// Whether `regimes_of` would read the profile's evidence.
bool needs_evidence(const Part& part);

/// One; or two for held-out loss to choose between, near the boundary of wide data.
std::vector<Regimes> regimes_of(const Part& part);

/// Leaving out one row of a related set flatters LFDM. That matters if many rows are related.
bool has_many_relatives(const Part& part);

/// Whether a setting lets the weights stray further than the paper does. The settings of one plan
/// must agree on it.
bool frees_weights(FusionOptions::Choice choice);

struct FeaturePlan {
  /// It refers to the part's settings. `options` stand in for those of its fusion.
  FeaturePlan(const Part& part, const Regimes& regimes, const FusionOptions& options);

  struct Block {
    Indices columns;  ///< Ascending.
    DensityPlan densities;
    WeightPlan weights;
  };

  std::vector<Indices> voting;  ///< For each view that has any.
  std::vector<Block> dense;     ///< Any of the views that do not vote, then any of those that do.
  Notes notes;
};

}  // namespace lindep
