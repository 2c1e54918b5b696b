// Training all of a model's members, of every kind.
#pragma once

#include "fit/members/trainer.hpp"
#include "fit/plan/members.hpp"
#include "fit/selection/selection.hpp"

namespace lindep {

class MemberTraining {
 public:
  /// Plans the work. `part` has its profile, and must outlive this.
  MemberTraining(const Part& part, Team& team);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] const MemberPlan& plan() const { return plan_; }

  /// Throws TooLarge unless there is room to train the members, and then for `fusing_bytes`.
  void require_room(double fusing_bytes) const;

  /// Returns their (rows, members, classes) held-out probabilities.
  Vector train(Team& team);

  /// Replaces the probabilities of each fold's test rows by those of members that the fold has
  /// chosen the columns for and trained, and calibrates the members on those.
  void hold_out_selection(const ColumnSelection& selection, Vector& probabilities, Team& team);

  [[nodiscard]] const MemberSets& sets() const { return sets_; }
  [[nodiscard]] bool was_cut_short() const;
  [[nodiscard]] Values distances() const;

  /// `combiner` fuses the held-out probabilities, which are `x`.
  [[nodiscard]] Importances importances(const Fusion& combiner, const MatrixView& x,
                                        const Samples& samples, Team& team) const;

 private:
  [[nodiscard]] std::vector<Members::Description> describe() const;

  const TrainingData& data_;
  Arena arena_;
  MemberPlan plan_;
  std::vector<std::unique_ptr<MemberTrainer>> trainers_;
  Index size_ = 0;
  MemberSets sets_;
  bool folds_cut_short_ = false;
};

}  // namespace lindep
