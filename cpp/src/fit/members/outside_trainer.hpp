// Calibrating the members that the caller has fitted, on their held-out logits.
#pragma once

#include "fit/members/trainer.hpp"

namespace lindep {

class OutsideTrainer final : public MemberTrainer {
 public:
  explicit OutsideTrainer(const TrainingData& data) : data_(data) {}

  [[nodiscard]] Memory memory() const override;
  std::shared_ptr<const Members> train(const HeldOut& held_out, Team& team) override;
  [[nodiscard]] Vector input_shares(Values factors, Values leads) const override;

 private:
  const TrainingData& data_;
};

}  // namespace lindep
