// The working LP in the form of lp/problem/saddle.hpp, so that the interior-point method and HiGHS
// can give it its last digits.
#pragma once

#include "lp/finish/backend.hpp"
#include "lp/sparse/working_lp.hpp"

namespace lindep {

class LastDigits {
 public:
  /// Each class's weights end with one that is the sum of its idle ones, if it has any.
  explicit LastDigits(WorkingLp& lp);

  /// Marks the rows whose duals may yet change, and says how many are marked. `marks` is by the
  /// working LP's rows.
  Index mark_open_rows(std::vector<bool>& marks, Team& team) const;

  /// Solves the LP on the marked rows to a gap of `target`, in units of the objective. Returns the
  /// number of steps.
  Index refine(const std::vector<bool>& marks, double target, Team& team);

  /// The variables that are off their bounds and meet each other.
  [[nodiscard]] Selection basic_variables() const;
  [[nodiscard]] Selection everything() const;

  /// False if the back end has no answer.
  bool finish(const Selection& selection, const Backend& backend, Team& team);

 private:
  [[nodiscard]] Subproblem subproblem(const Selection& selection) const;
  void update_gradients();
  void write_back(Team& team);

  WorkingLp& lp_;
  Indices rows_;                // The working LP's, by sample and rival.
  std::vector<Indices> slots_;  // Likewise by class and sample.
  Saddle whole_;                // Without blocks.
  Point point_;
};

}  // namespace lindep
