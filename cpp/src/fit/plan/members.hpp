// The plan of the default model's members: how each view is read, from the profiles alone.
#pragma once

#include "fit/plan/notes.hpp"
#include "fit/profile/views.hpp"
#include "model/kernels/embedding.hpp"

namespace lindep {

/// Some columns and their form, for which kernel members are fitted.
struct Reading {
  Index view;  ///< Or Members::kAllViews.
  Embedding::Form form;
  Indices columns;        ///< Those that vary.
  Indices gaps{};         ///< For numbers: the ascending columns whose gaps get an indicator.
  bool is_extra = false;  ///< Whether it has no part in the members that read all views.

  /// Whether the columns also vote. Those then stand in for the broad kernels.
  bool has_votes = false;

  /// Whether the strongest few of them also get a kernel of their own.
  bool is_sharpened = false;

  /// For ranks: where each view's columns end, and the samples that have all those views.
  Indices view_ends{};
  Indices samples{};
};

struct MemberPlan {
  MemberPlan() = default;
  MemberPlan(const Part& part, const ViewProfiles& profiles);

  /// Whether the kernels would read no column that does not vote.
  [[nodiscard]] bool has_only_votes() const {
    return !readings.empty() && std::ranges::all_of(readings, [](const Reading& reading) {
      return reading.has_votes || reading.is_extra;
    });
  }

  /// Each pooled view's words, its table or both, and then these:
  ///
  ///   - amounts, beside words that would lose by their scaling;
  ///   - all the columns together, if the views are many and narrow;
  ///   - ranks of the narrowest views, if the rows are enough to learn a weight for each column.
  std::vector<Reading> readings;

  struct Voting {
    std::int32_t view;
    Indices columns;
  };
  std::vector<Voting> voting;

  /// For each categorical column, the levels that get an indicator.
  std::map<std::int32_t, NumberEmbedding::Categorical> levels;

  /// The columns in which many rows have levels too rare for that, each with a view that has it.
  std::vector<std::pair<std::int32_t, std::int32_t>> counted_columns;

  Notes notes;

 private:
  void read_view(const Part& part, Index v, const ViewProfile& view, std::vector<Reading>& others);
};

}  // namespace lindep
