// The back end on HiGHS's C++ library. python/lindep/_highs.py gives the options' reasons.
#include "lindep/highs.hpp"

#include <Highs.h>

#include <future>

#include "library/vertex_solver.hpp"

namespace lindep {
namespace {

constexpr std::chrono::milliseconds kPollInterval(20);

void configure(Highs& solver, bool warm) {
  const auto set = [&](const std::string& name, auto value) {
    if (solver.setOptionValue(name, value) != HighsStatus::kOk) {
      throw std::runtime_error(message("HiGHS refused the option ", name, "=", value));
    }
  };
  set("output_flag", false);
  set("presolve", "off");
  set("solver", "simplex");
  set("threads", HighsInt{1});
  set("primal_feasibility_tolerance", 1e-9);
  set("dual_feasibility_tolerance", 1e-9);
  set("small_matrix_value", 1e-12);
  if (warm) {
    set("simplex_dual_edge_weight_strategy", HighsInt{1});
    set("simplex_scale_strategy", HighsInt{0});
    set("dual_simplex_cost_perturbation_multiplier", 1e-3);
  }
  solver.setOptionValue("simplex_callback_frequency", HighsInt{5});  // Unknown to HiGHS 1.15.
}

HighsLp converted(LinearProgram from) {
  HighsLp lp;
  lp.num_col_ = lp.a_matrix_.num_col_ = static_cast<HighsInt>(from.cost.size());
  lp.num_row_ = lp.a_matrix_.num_row_ = static_cast<HighsInt>(from.row_lower.size());
  lp.col_cost_ = std::move(from.cost);
  lp.col_lower_ = std::move(from.col_lower);
  lp.col_upper_ = std::move(from.col_upper);
  lp.row_lower_ = std::move(from.row_lower);
  lp.row_upper_ = std::move(from.row_upper);
  lp.a_matrix_.format_ = MatrixFormat::kColwise;
  lp.a_matrix_.start_.assign(from.starts.begin(), from.starts.end());  // HighsInt may be wider.
  lp.a_matrix_.index_.assign(from.indices.begin(), from.indices.end());
  lp.a_matrix_.value_ = std::move(from.values);
  return lp;
}

HighsBasis converted(const Basis& from) {
  HighsBasis basis;
  for (const auto status : from.columns) basis.col_status.push_back(HighsBasisStatus{status});
  for (const auto status : from.rows) basis.row_status.push_back(HighsBasisStatus{status});
  basis.alien = std::ranges::count(from.columns, Basis::kBasic) +
                    std::ranges::count(from.rows, Basis::kBasic) !=
                ssize(from.rows);
  return basis;
}

// The first solve on a thread fixes `threads` for all later ones there, so ours has its own thread.
// An exception from the team's poll waits until HiGHS has wound down.
void run(Highs& solver, Team& team) {
  std::atomic<bool> cancelled = false;
  solver.setCallback([&](int, const std::string&, const auto*, auto* reply, void*) {
    reply->user_interrupt = cancelled || team.out_of_time();
  });
  solver.startCallback(kCallbackSimplexInterrupt);
  auto solving = std::async(std::launch::async, [&] { solver.run(); });
  try {
    do {
      team.poll();
    } while (solving.wait_for(kPollInterval) != std::future_status::ready);
  } catch (...) {
    cancelled = true;
    solving.wait();
    throw;
  }
  solving.get();
}

std::optional<Vertex> solve(LinearProgram lp, const std::optional<Basis>& basis, Team& team) {
  Highs solver;
  configure(solver, basis.has_value());
  if (solver.passModel(converted(std::move(lp))) == HighsStatus::kError) return std::nullopt;
  if (basis && solver.setBasis(converted(*basis)) == HighsStatus::kError) return std::nullopt;
  run(solver, team);
  if (solver.getModelStatus() != HighsModelStatus::kOptimal) return std::nullopt;
  return Vertex{solver.getSolution().col_value, solver.getSolution().row_dual};
}

}  // namespace

std::shared_ptr<const VertexSolver> highs() {
  return std::make_shared<VertexSolver>(VertexSolver{{.backend = solve, .whole = false}});
}

std::shared_ptr<const VertexSolver> highs_vertex() {
  return std::make_shared<VertexSolver>(VertexSolver{{.backend = solve, .at_any_cost = true}});
}

std::shared_ptr<const VertexSolver> highs_full() {
  return std::make_shared<VertexSolver>(VertexSolver{{.backend = solve, .whole = true}});
}

}  // namespace lindep
