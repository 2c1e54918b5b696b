// The pool of kernel members, as a fit sees it: planned, trained in the time allowed, and
// calibrated.
#pragma once

#include "fit/kernels/pool_training.hpp"
#include "fit/members/trainer.hpp"

namespace lindep {

class KernelTrainer final : public MemberTrainer {
 public:
  /// `x` is the part's matrix, checked and stored by rows. Both must outlive this.
  KernelTrainer(const MatrixView& x, const Part& part, const MemberPlan& plan, Team& team)
      : part_(part), data_(part.data), x_(x), plan_(x, part, plan, team) {}

  [[nodiscard]] Index size() const override { return ssize(plan_.members); }
  [[nodiscard]] Memory memory() const override { return {plan_.kept_bytes, plan_.working_bytes}; }
  std::shared_ptr<const Members> train(const HeldOut& held_out, Team& team) override;
  void scale_temperature(Index member, double factor) override {
    pool_->members[member].temperature *= factor;
  }
  [[nodiscard]] Values distances() const override { return distances_; }
  [[nodiscard]] bool was_cut_short() const override {
    return plan_.samples.size() < data_.samples.size();
  }

  /// Each column's mean squared effect on the score of a row's own class, over some training rows.
  /// What shuffling a column costs grows in the same way.
  [[nodiscard]] InputShares input_shares(Values factors, Values leads, Team& team) const override;

 private:
  /// Leaves the plan that it used.
  TrainedPool train_in_time(Team& team);
  void score_lone_classes(const HeldOut& held_out, Team& team) const;

  const Part& part_;
  const TrainingData& data_;
  MatrixView x_;
  PoolPlan plan_;
  std::shared_ptr<Pool> pool_;
  Vector distances_;
};

}  // namespace lindep
