// Each feature's posteriors as a source: LFDM (equation 14).
#pragma once

#include "model/densities/densities.hpp"
#include "model/sources.hpp"

namespace lindep {

class FeatureSources final : public Sources {
 public:
  FeatureSources(std::shared_ptr<const Densities> densities, Link link)
      : densities_(std::move(densities)), link_(link) {}

  [[nodiscard]] const Densities& densities() const { return *densities_; }
  [[nodiscard]] Link link() const { return link_; }

  [[nodiscard]] Index size() const override { return densities_->n_columns(); }
  [[nodiscard]] bool reads(Index n_columns) const override { return n_columns == size(); }
  void check(const Input& input, Positions columns) const override { validate(input.x, columns); }
  void write_scores(const Input& input, double* out, Team& team) const override {
    densities_->transform(input.x, link_, out, team);
  }
  void write_probabilities(const Input& input, double* out, Team& team) const override {
    densities_->transform(input.x, std::nullopt, out, team);
  }
  [[nodiscard]] std::unique_ptr<WeightedSum> weighted(Vector weights) const override;

  void share_out(const Input& input, const Terms& part, Team& team) const override;

  [[nodiscard]] std::string_view tag() const override { return "densities"; }
  void write(format::Writer& out) const override;
  static std::shared_ptr<const Sources> read(format::Reader& in, format::Size size, Link link);

 private:
  std::shared_ptr<const Densities> densities_;
  Link link_;
};

}  // namespace lindep
