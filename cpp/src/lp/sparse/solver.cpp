#include "lp/sparse/solver.hpp"

#include <cmath>

#include "lp/finish/assemble.hpp"
#include "lp/log.hpp"
#include "lp/sparse/last_digits.hpp"
#include "lp/sparse/proximal.hpp"

namespace lindep {
namespace {

constexpr const auto& kSparse = kTuning.sparse;

class SparseSolver {
 public:
  SparseSolver(const SparseScores& scores, Positions labels, Values costs, Setting setting,
               const Route& route, Team& team)
      : scores_(scores),
        labels_(labels),
        costs_(costs),
        route_(route),
        team_(team),
        lp_(scores, labels, costs, setting),
        best_{Vector(scores.classes().size(), 1.0), Vector(lp_.weights.size(), 1.0), 0, {}},
        report_(best_.report),
        smallest_(scores, best_.weights, labels, costs, lp_.budget, team),
        least_scale_(smallest_.mean_size),
        method_(lp_, smallest_.rho) {
    best_.margin = smallest_.rho;
    report_.objective = smallest_.objective;
    report_.lower_bound =
        setting.max_deviation > 0 && least_scale_ > 0 ? -HUGE_VAL : report_.objective;
    report_.seconds.prepare = clock_.seconds();
  }

  SparseSolution solve(std::optional<double> tolerance) && {
    report_.tolerance = tolerance.value_or(kUsualTolerance);
    team_.attempt([&] {
      if (converged()) return;
      if (route_.whole) return solve_whole();
      add_rows();
      const bool is_cheap = lp_.n_entries() <= kSparse.max_cheap_entries;
      if (!tolerance && !is_cheap && !route_.at_any_cost) report_.tolerance = kRoughTolerance;
      screen(std::max(report_.tolerance, kSparse.refine_below), kTuning.proximal.sweeps);
      if (!converged() || route_.at_any_cost) refine();
      for (int i = 1; i <= kSparse.max_stalls && !converged(); ++i)
        screen(report_.tolerance, kTuning.proximal.sweeps << i);
    });
    report_.lower_bound = std::min(report_.lower_bound, report_.objective);
    report_.gap = gap(report_.objective);
    report_.converged = converged();
    const Status failure = team_.out_of_time() ? Status::time_limit : Status::stalled;
    report_.status = report_.converged ? Status::optimal : failure;
    report_.core_rows = ssize(lp_.rows);
    report_.core_weights = lp_.n_weights();
    report_.counts.screen_bytes = method_.bytes_read();
    log_end(team_, report_);
    return std::move(best_);
  }

 private:
  [[nodiscard]] double gap(double objective) const {
    const double difference = objective - report_.lower_bound;
    return difference > 0 ? difference / std::max(std::abs(objective), least_scale_) : 0;
  }
  [[nodiscard]] bool converged() const { return gap(report_.objective) <= report_.tolerance; }

  void log(std::string_view stage, Index step, double objective) const {
    log_step(team_, {stage,
                     step,
                     {lp_.n_weights(), ssize(lp_.rows)},
                     report_.lower_bound,
                     objective,
                     gap(objective)});
  }

  void add_rows() {
    const Timed timed(report_.seconds.prepare);
    lp_.add_rows(smallest_.rows, team_);
  }

  // Passes over all the scores, and keeps the weights if they are the best, or a vertex that is
  // good enough.
  void certify(Finisher origin) {
    const Timed timed(report_.seconds.certify);
    Vector weights = lp_.stored_weights();
    smallest_ = SmallestMargins(scores_, weights, labels_, costs_, lp_.budget, team_);
    log("certify", ++report_.counts.rounds, smallest_.objective);
    const bool is_preferred =
        origin == Finisher::highs && gap(smallest_.objective) <= report_.tolerance;
    if (!(smallest_.objective < report_.objective) && !is_preferred) return;
    report_.objective = smallest_.objective;
    report_.finished_by = origin;
    best_.weights = std::move(weights);
    best_.margin = smallest_.rho;
    for (Index l = 0; l < ssize(lp_.weights); ++l) best_.unstored[l] = lp_.idle_weights(l).second;
  }

  void take_bound() {
    report_.lower_bound = std::max(report_.lower_bound, lp_.bounds(team_).lower_bound);
  }

  // Runs the proximal method until the gap is this small, or it stalls.
  void screen(double wanted, int n_sweeps) {
    for (bool is_gaining = true;
         is_gaining && gap(report_.objective) > wanted && !team_.out_of_time();) {
      team_.announce("screen", std::log(std::min(gap(report_.objective), 1.0)) / std::log(wanted));
      add_rows();
      const double share =
          kSparse.gap_share * std::min(gap(smallest_.objective), kSparse.gap_share);
      is_gaining = descend(std::max(kSparse.tolerance_share * wanted, share), n_sweeps);
      certify(Finisher::interior_point);
    }
  }

  // False if it stalls before the working LP's gap is this small.
  bool descend(double wanted, int n_sweeps) {
    const Timed timed(report_.seconds.screen);
    method_.restart();
    double to_halve = HUGE_VAL;
    for (int idle = 0; idle < kSparse.patience && !team_.out_of_time(); ++idle) {
      const WorkingLp::Bounds bounds = method_.step(n_sweeps, team_);
      report_.lower_bound = std::max(report_.lower_bound, bounds.lower_bound);
      log("screen", ++report_.counts.screen_steps, bounds.objective);
      if (gap(bounds.objective) <= wanted) return true;
      if (gap(bounds.objective) < to_halve / 2)
        std::tie(to_halve, idle) = std::pair(gap(bounds.objective), 0);
    }
    return false;
  }

  void refine() {
    std::vector<bool> open_rows;
    for (Index round = 0, n_open = 0; round < kTuning.solver.max_rounds && !team_.out_of_time();
         ++round) {
      team_.announce("refine", 0);
      add_rows();
      LastDigits last(lp_);
      const Index before = std::exchange(n_open, last.mark_open_rows(open_rows, team_));
      if (n_open > kSparse.max_refined_rows || (n_open == before && round > 2)) return;
      {
        const Timed timed(report_.seconds.refine);
        const double scale = std::max(std::abs(report_.objective), least_scale_);
        const double tolerance =
            route_.backend ? std::min(report_.tolerance, kUsualTolerance) : report_.tolerance;
        report_.counts.refine_steps +=
            last.refine(open_rows, kTuning.solver.subproblem_tolerance * tolerance * scale, team_);
        take_bound();
      }
      certify(Finisher::interior_point);
      if (gap(smallest_.objective) > report_.tolerance) continue;
      const Selection basic = last.basic_variables();
      if (route_.at_any_cost ||
          (route_.vertex && ssize(basic[kDuals]) <= kTuning.finish.max_weights))
        finish(last, basic);
      return;
    }
  }

  void finish(LastDigits& last, const Selection& selection) {
    if (!route_.backend || team_.out_of_time()) return;
    team_.announce("finish", 0);
    if (const Timed timed(report_.seconds.finish); !last.finish(selection, route_.backend, team_))
      return;
    take_bound();
    certify(Finisher::highs);
  }

  void solve_whole() {
    const auto [n_samples, n_sources, n_classes, operations] = scores_.shape();
    require_whole_lp({n_samples, n_sources, n_classes, 0, {}}, 16);
    const auto all_costs = static_cast<double>(n_samples * n_classes);
    lp_.add_rows(SmallestMargins(scores_, best_.weights, labels_, costs_, all_costs, team_).rows,
                 team_);
    LastDigits last(lp_);
    finish(last, last.everything());
  }

  Stopwatch clock_;
  const SparseScores& scores_;
  Positions labels_;
  Values costs_;
  const Route& route_;
  Team& team_;
  WorkingLp lp_;
  SparseSolution best_;
  Report& report_;
  SmallestMargins smallest_;  // At the weights of the last pass.
  double least_scale_;        // Of a gap: the sum rule's mean margin.
  ProximalMethod method_;
};

}  // namespace

SparseSolution solve_sparse(const SparseScores& scores, Positions labels, Values costs,
                            Setting setting, std::optional<double> tolerance, const Route& route,
                            Team& team) {
  const auto [n_samples, n_sources, n_classes, operations] = scores.shape();
  const double mean = std::reduce(costs.begin(), costs.end()) / static_cast<double>(n_samples);
  Vector relative(costs.begin(), costs.end());
  for (double& cost : relative) cost = cost < 1e-100 * mean ? 0 : cost / mean;
  log_start(team, ssize(scores.classes()), n_samples * (n_classes - 1));
  return SparseSolver(scores, labels, relative, bounded(setting, relative, n_sources), route, team)
      .solve(tolerance);
}

}  // namespace lindep
