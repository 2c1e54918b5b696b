// A whole model's weighted sum. A row that has all its sources gets the fusion's weights, at no
// further cost. In one that lacks some, the others make up for them.
#pragma once

#include "model/fusion.hpp"

namespace lindep {

/// What stands in for the fusion in one row.
struct Reweighted {
  Vector factors{};  ///< A line for each source.
  Vector rest{};     ///< Any line that is added besides, if some source has a score.

  /// Shares that line equally among those of a row's terms that are not zero.
  void share_rest(std::span<double* const> lines) const;
};

class FusedSum : Interface {
 public:
  /// For saved outputs and members, and for features. The result does not refer to the model.
  static std::unique_ptr<FusedSum> of_outputs(const FittedModel& model);
  static std::unique_ptr<FusedSum> of_features(const FittedModel& model);

  /// Writes the (rows, classes) scores, with the intercepts.
  virtual void write(const Input& input, double* out, Team& team) const = 0;

  /// Calls `use` for each row that does not get the fusion's weights. `x` is stored by rows.
  virtual void for_each_reweighted(const Input& input, const Fusion& fusion,
                                   Callback<Index, const Reweighted&> use) const = 0;

  /// Whether a row lacks so much that the fusion's own weights are unreliable.
  /// `x` is stored by rows.
  [[nodiscard]] virtual bool is_unreliable(const Input& input, Index row) const = 0;
};

/// The importances of the columns that are read, by their ascending positions among those.
Importances importances_read(const FittedModel& model);

}  // namespace lindep
