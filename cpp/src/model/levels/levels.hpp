// A member for each categorical column of many levels: the classes' shares among the training rows
// of the row's level, drawn towards the priors. Its cost does not depend on the number of levels.
#pragma once

#include "model/members/members.hpp"

namespace lindep {

struct LevelMembers final : Members {
  struct Member {
    std::int32_t column;
    std::int32_t view;
    std::string name;  ///< Such as "levels of site".
    double temperature = 1;
    std::vector<float> logits{};  ///< Levels by classes. A level beyond them gets the priors.
  };

  Vector priors;
  std::vector<Member> members;

  [[nodiscard]] Index size() const override { return ssize(members); }
  [[nodiscard]] std::vector<Description> describe() const override;
  [[nodiscard]] bool reads(Index n_columns) const override;
  void check(const Input& /*input*/, Positions /*columns*/) const override {}
  [[nodiscard]] Index block_rows() const override { return 128; }
  [[nodiscard]] double row_operations() const override {
    return static_cast<double>(20 * members.size() * priors.size());
  }
  void probabilities(const Input& block, double* out, Arena& arena) const override;
  void sum_by_column(const Input& block, const Terms& part, Arena& arena) const override;

  [[nodiscard]] std::string_view tag() const override { return "level members"; }
  void write(format::Writer& out) const override;
  static std::shared_ptr<const Members> read(format::Reader& in, format::Size size);
};

}  // namespace lindep
