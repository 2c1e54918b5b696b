// Counting the classes within each level of a column. How strongly the counts are drawn towards the
// priors is chosen by held-out log loss, so a column of noise ends at the priors.
#pragma once

#include "fit/members/hold_outs.hpp"
#include "fit/members/trainer.hpp"
#include "fit/plan/members.hpp"
#include "model/levels/levels.hpp"

namespace lindep {

class LevelTrainer final : public MemberTrainer {
 public:
  /// `x` is the part's matrix, stored by rows.
  LevelTrainer(const MatrixView& x, const Part& part, const MemberPlan& plan);

  [[nodiscard]] Index size() const override { return ssize(set_->members); }
  [[nodiscard]] Memory memory() const override;
  std::shared_ptr<const Members> train(const HeldOut& held_out, Team& team) override;
  void scale_temperature(Index member, double factor) override {
    set_->members[member].temperature *= factor;
  }
  [[nodiscard]] InputShares input_shares(Values factors, Values leads, Team& team) const override;

 private:
  void train_member(Index k, const HoldOuts& sets, const HeldOut& held_out);

  const Part& part_;
  const TrainingData& data_;
  std::vector<Indices> codes_;  // By member and sample; -1 where the cell is missing.
  std::shared_ptr<LevelMembers> set_ = std::make_shared<LevelMembers>();
};

}  // namespace lindep
