// A whole model's weighted sum. A row that has all its sources gets the fusion's weights, at no
// further cost. In one that lacks some, the others make up for them.
#pragma once

#include "model/fusion.hpp"

namespace lindep {

class FusedSum : Interface {
 public:
  /// For saved outputs and members, and for features. The result does not refer to the model.
  static std::unique_ptr<FusedSum> of_outputs(const FittedModel& model);
  static std::unique_ptr<FusedSum> of_features(const FittedModel& model);

  /// Writes the (rows, classes) scores, with the intercepts.
  virtual void write(const Input& input, double* out, Team& team) const = 0;

  /// Calls `use(row, factors)` for each row that does not get the fusion's, with a line for each
  /// source. `x` is stored by rows.
  virtual void for_each_reweighted(const Input& input, const Fusion& fusion,
                                   Callback<Index, Values> use) const = 0;

  /// Whether a row lacks so much that the fusion's own weights are unreliable.
  /// `x` is stored by rows.
  [[nodiscard]] virtual bool is_unreliable(const Input& input, Index row) const = 0;
};

/// The importances of the columns that are read, by their ascending positions among those.
Importances importances_read(const FittedModel& model);

}  // namespace lindep
