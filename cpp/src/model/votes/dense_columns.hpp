// The densities of the dense columns that stand beside sparse ones.
#pragma once

#include "model/densities/feature_sources.hpp"

namespace lindep {

class DenseColumns final : public Sources {
 public:
  /// `features` reads these ascending positions among the model's columns.
  DenseColumns(Positions positions, std::shared_ptr<const FeatureSources> features)
      : index_(positions), features_(std::move(features)) {}

  [[nodiscard]] Positions positions() const { return index_.columns(); }
  [[nodiscard]] const Densities& densities() const { return features_->densities(); }

  /// Calls `use(block, first_row)` on blocks of rows, as dense matrices of those columns.
  void for_each_block(const Input& input, Team& team, Callback<const Input&, Index> use) const;

  [[nodiscard]] Index size() const override { return features_->size(); }
  [[nodiscard]] bool reads(Index n_columns) const override {
    return positions().back() < n_columns;
  }
  void check(const Input& /*input*/, Positions /*columns*/) const override {}  // The votes do.
  void write_scores(const Input& input, double* out, Team& team) const override;
  void write_probabilities(const Input& input, double* out, Team& team) const override;
  [[nodiscard]] std::unique_ptr<WeightedSum> weighted(Vector weights) const override;
  void share_out(const Input& input, const Terms& part, Team& team) const override;

  [[nodiscard]] std::string_view tag() const override { return "dense columns"; }
  void write(format::Writer& out) const override;
  static std::shared_ptr<const Sources> read(format::Reader& in, format::Size size, Link link);

 private:
  ColumnIndex index_;
  std::shared_ptr<const FeatureSources> features_;
};

}  // namespace lindep
