// A member for each sparse view: its votes under the sum rule.
#pragma once

#include "model/members/members.hpp"
#include "model/votes/votes.hpp"

namespace lindep {

struct VoteMembers final : Members {
  struct Member {
    /// Whether a row has missing cells among the columns that vote, and no filled one.
    [[nodiscard]] bool is_absent(const MatrixView& x, Index row) const;

    /// All are NaN if the view is absent. `x` is stored by rows.
    void write_logits(const MatrixView& x, Index row, double* line, Arena& arena) const;

    std::int32_t view = 0;
    Votes votes{};
    Vector intercepts{};  ///< NaN for a class that never had the view.
    double temperature = 1;
  };

  Vector priors;
  std::vector<Member> members;

  [[nodiscard]] Index size() const override { return ssize(members); }
  [[nodiscard]] std::vector<Description> describe() const override;
  [[nodiscard]] bool reads(Index n_columns) const override;
  void check(const Input& input, Positions columns) const override { validate(input.x, columns); }
  [[nodiscard]] Index block_rows() const override { return 64; }
  [[nodiscard]] double row_operations() const override {
    return static_cast<double>(1000 * members.size() * priors.size());
  }
  void probabilities(const Input& block, double* out, Arena& arena) const override;

  /// Each filled cell gets its votes, and an equal part of what those leave of the terms.
  void sum_by_column(const Input& block, const Terms& part, Arena& arena) const override;

  [[nodiscard]] std::string_view tag() const override { return "vote members"; }
  void write(format::Writer& out) const override;
  static std::shared_ptr<const Members> read(format::Reader& in, format::Size size);
};

}  // namespace lindep
