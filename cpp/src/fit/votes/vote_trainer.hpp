// A member of votes for each sparse view. Its held-out scores are those of the left-out rows.
// The sizes of the values are left to the kernels.
#pragma once

#include "fit/members/trainer.hpp"
#include "fit/plan/members.hpp"
#include "model/votes/members.hpp"

namespace lindep {

class VoteTrainer final : public MemberTrainer {
 public:
  /// `x` is the part's matrix, checked and stored by rows. All must outlive this.
  VoteTrainer(const MatrixView& x, const Part& part, const MemberPlan& plan)
      : part_(part), x_(x), voting_(plan.voting) {}

  [[nodiscard]] Index size() const override { return ssize(voting_); }
  [[nodiscard]] Memory memory() const override;
  std::shared_ptr<const Members> train(const HeldOut& held_out, Team& team) override;
  void scale_temperature(Index member, double factor) override {
    set_->members[member].temperature *= factor;
  }
  [[nodiscard]] InputShares input_shares(Values factors, Values leads, Team& team) const override;

 private:
  void train_member(Index k, const HeldOut& held_out, Team& team);

  const Part& part_;
  MatrixView x_;
  std::span<const MemberPlan::Voting> voting_;
  std::vector<Vector> leads_;  // By member, and by its columns.
  std::shared_ptr<VoteMembers> set_ = std::make_shared<VoteMembers>();
};

}  // namespace lindep
