// Screen, refine, finish and certify.
#pragma once

#include "lindep/options.hpp"
#include "lp/finish.hpp"
#include "lp/screen.hpp"

namespace lindep {

struct Solution {
  Vector weights;  ///< Classes by sources.
  Vector scores;   ///< Of the training samples, classes by samples.
  double margin = 0;
  Report report;
};

class Solver {
 public:
  /// With a back end, it finishes at a vertex; with `whole` too, it does nothing else.
  struct Route {
    Backend backend;
    bool whole = false;
  };

  /// About how much memory a solver takes for a tensor of this shape and number of lines.
  static double bytes_needed(const Scores::Shape& shape, double n_lines);

  /// `scores` and `team` must outlive this.
  Solver(const Scores& scores, Positions labels, Values costs, Route route, Team& team);

  /// Starts from where the last call ended. Out of time, it returns the best weights so far.
  Solution solve(double nu, double max_deviation, double tolerance);

 private:
  void solve_whole();
  void solve_by_stages();
  bool refine_and_finish(const Regret& regret, Selection& selection);
  bool finish(const Selection& selection, const std::optional<Basis>& basis, Point point);
  void note_core(const Selection& selection);
  Regret certify(Point& point, bool preferred = false);
  [[nodiscard]] double gap(double objective) const;
  [[nodiscard]] bool converged() const { return gap(best_.report.objective) <= tolerance_; }

  Route route_;
  Team& team_;
  Stopwatch created_;
  Sources sources_;
  Problem problem_;
  std::unique_ptr<Screen> screen_;  // Made when it is first needed.
  double unreported_seconds_;

  double tolerance_ = 0;
  Point point_;
  Solution best_;  // With the weights of the distinct sources.
};

}  // namespace lindep
