// Members that the caller runs itself, such as scikit-learn's classifiers. Their logits arrive as
// `Input::outside`: L for each member in turn, with NaN for a class that the member has not seen,
// and all NaN where it abstains. The model keeps their temperatures.
#pragma once

#include "model/members/members.hpp"

namespace lindep {

struct OutsideMembers final : Members {
  Indices views;
  Vector temperatures;
  Vector priors;  ///< The classes' shares of the training rows.

  [[nodiscard]] Index size() const override { return ssize(views); }
  [[nodiscard]] std::vector<Description> describe() const override;
  [[nodiscard]] bool reads(Index /*n_columns*/) const override { return true; }
  void check(const Input& input, Positions columns) const override;
  [[nodiscard]] Index block_rows() const override { return 128; }
  [[nodiscard]] double row_operations() const override {
    return static_cast<double>(20 * views.size() * priors.size());
  }
  void probabilities(const Input& block, double* out, Arena& arena) const override;
  void sum_by_column(const Input& /*block*/, const Terms& /*part*/,
                     Arena& /*arena*/) const override {
    require(false, "your own classifiers cannot be explained by column");
  }

  [[nodiscard]] std::string_view tag() const override { return "outside"; }
  void write(format::Writer& out) const override;
  static std::shared_ptr<const Members> read(format::Reader& in, format::Size size);
};

}  // namespace lindep
