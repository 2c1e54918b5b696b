// Calibrating the members that the caller has fitted, on their held-out logits.
#pragma once

#include "fit/members/trainer.hpp"
#include "model/members/outside.hpp"

namespace lindep {

class OutsideTrainer final : public MemberTrainer {
 public:
  explicit OutsideTrainer(const TrainingData& data) : data_(data) {}

  [[nodiscard]] Index size() const override { return ssize(data_.outside_members); }
  [[nodiscard]] Memory memory() const override;
  std::shared_ptr<const Members> train(const HeldOut& held_out, Team& team) override;
  void scale_temperature(Index member, double factor) override {
    set_->temperatures[member] *= factor;
  }
  [[nodiscard]] InputShares input_shares(Values factors, Values leads, Team& team) const override;

 private:
  const TrainingData& data_;
  std::shared_ptr<OutsideMembers> set_ = std::make_shared<OutsideMembers>();
};

}  // namespace lindep
