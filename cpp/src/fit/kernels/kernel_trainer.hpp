// The pool of kernel members, as a fit sees it: planned, trained in the time allowed, and
// calibrated.
#pragma once

#include "fit/kernels/pool_training.hpp"
#include "fit/members/trainer.hpp"

namespace lindep {

/// Each member's spread, times its factor, goes to the views by their joint weights. Within a view
/// it goes by squared relevance, which is how far a column moves the classes apart.
Vector input_shares(const Pool& pool, Values factors, const Layout& layout);

class KernelTrainer final : public MemberTrainer {
 public:
  /// The number of members for so many views.
  static constexpr Index count(Index n_views) { return n_views > 0 ? 2 * n_views + 2 : 0; }

  /// `data` must outlive this.
  KernelTrainer(const TrainingData& data, const FitSettings& settings, Team& team);

  [[nodiscard]] Memory memory() const override { return {plan_.kept_bytes, plan_.working_bytes}; }
  std::shared_ptr<const Members> train(const HeldOut& held_out, Team& team) override;
  [[nodiscard]] bool was_cut_short() const override { return n_used_ < data_.samples.size(); }

  [[nodiscard]] Vector input_shares(Values factors, Values /*leads*/) const override {
    return lindep::input_shares(*pool_, factors, data_.layout);
  }

 private:
  TrainedPool train_in_time(Team& team);
  void score_lone_classes(const HeldOut& held_out, Team& team) const;

  const TrainingData& data_;
  RowMatrix x_;
  Indices view_numbers_;
  PoolOptions options_;
  PoolPlan plan_;
  Index n_used_;  // Of the samples.
  std::shared_ptr<Pool> pool_;
};

}  // namespace lindep
