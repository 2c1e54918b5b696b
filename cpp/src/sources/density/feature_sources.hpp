// Each feature's posteriors as a source: LFDM (equation 14).
#pragma once

#include "sources/density/densities.hpp"
#include "sources/sources.hpp"

namespace lindep {

class FeatureSources final : public Sources {
 public:
  FeatureSources(std::shared_ptr<const Densities> densities, Link link)
      : densities_(std::move(densities)), link_(link) {}

  [[nodiscard]] const std::shared_ptr<const Densities>& densities() const { return densities_; }

  [[nodiscard]] Kind kind() const override { return Kind::features; }
  [[nodiscard]] Index size() const override { return densities_->n_columns(); }
  [[nodiscard]] Index n_inputs() const override { return size(); }
  void check(const MatrixView& x) const override;
  void write_scores(const MatrixView& x, double* out, Team& team) const override;
  [[nodiscard]] std::unique_ptr<WeightedSum> weighted(Vector weights) const override;

 private:
  std::shared_ptr<const Densities> densities_;
  Link link_;
};

}  // namespace lindep
