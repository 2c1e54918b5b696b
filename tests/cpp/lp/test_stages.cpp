#include <doctest/doctest.h>

#include "lp/finish/assemble.hpp"
#include "lp/finish/finish.hpp"
#include "lp/plain.hpp"
#include "lp/refine/refine.hpp"
#include "lp/sift/sift.hpp"
#include "lp/solver.hpp"

namespace lindep::plain {
namespace {

Point screened(Case& lp, Screen& screen) {
  lp.problem.attach(quantize(lp.sources, lp.team));
  Point point = lp.problem.sum_rule();
  Report::Counts counts;
  screen.run(lp.problem, point, 1e-8, counts);
  lp.problem.evaluate(point, lp.team);
  return point;
}

// Screens, and refines on the working set. Its values go into `point`.
Refined refined(Case& lp, Point& point) {
  Screen screen(lp.sources, lp.team);
  point = screened(lp, screen);
  const Saddle& whole = lp.problem.saddle();
  const DualityGap gap(whole, point, lp.team);
  const Selection all = lp.problem.everything();
  Refined result = refine(
      lp.problem, {restrict_quantized(whole, point, all, lp.sources, lp.team), all, lp.team}, point,
      gap, screen.working_set(whole, point, gap, kTuning.working_set.refine), 1e-9, lp.team);
  for (const Side side : kSides)
    scatter(result.subproblem.point.value[side], result.selection[side], point.value[side]);
  return result;
}

}  // namespace

TEST_CASE("quantised scores are within half a level, whatever part of them is read") {
  Case lp(37, 300, 3);
  const std::vector<Indices> samples{up_to(37), {2, 3, 30}, {}};
  std::vector<Indices> columns{{0, 63, 64, 299}, up_to(300), {5}};
  std::erase_if(columns[1], [](Index k) { return k % 7 == 0; });
  const Saddle::Blocks blocks = quantize_dense(lp.sources, samples, columns, lp.team);
  double worst = 0;
  for (Index l = 0; l < 3; ++l) {
    for (Index s = 0; s < ssize(samples[l]); ++s) {
      Vector unit(samples[l].size());
      unit[s] = 1;
      Vector row(columns[l].size());
      blocks[l]->add_transposed(unit.data(), row.data());
      for (Index c = 0; c < ssize(row); ++c)
        worst = std::max(worst, std::abs(row[c] - lp.tensor.at(samples[l][s], columns[l][c], l)));
    }
  }
  CHECK(worst < 2.05 / 254 / 2);
  CHECK(worst > 0);
}

TEST_CASE("the screen ends near the optimum") {
  for (const Setting setting : {Setting{0.5, 1}, Setting{0.2, 3, true}}) {
    Case lp(60, 200, 3, setting);
    Screen screen(lp.sources, lp.team);
    CHECK(lp.gap(screened(lp, screen).value) < 0.02);
  }
}

TEST_CASE("a sample's duals are near the optimum, and sifting takes them nearer") {
  Case lp(24, 5500, 3, {0.5, 3, true});
  REQUIRE(sample_size(lp.tensor.shape(), 5500) > 0);
  Screen screen(lp.sources, lp.team);
  Sifter sifter(lp.problem, screen, lp.team);
  Report::Counts counts;
  Point point = sifter.estimate(counts);
  const double estimated = lp.bounds(point.value).first;
  do {
    lp.problem.evaluate(point, lp.team);
  } while (sifter.improve(point, DualityGap(lp.problem.saddle(), point, lp.team), 1e-8, counts));
  CHECK(lp.gap(point.value) < kTuning.screen.near_gap);
  CHECK(estimated == doctest::Approx(lp.bounds(point.value).second).epsilon(0.05));
}

TEST_CASE("the normal equations solve Newton's system, on whichever side they are factored") {
  // The last two have many rows for each sample. Rows of a large theta are then deferred.
  for (const auto& [n_samples, n_sources, n_classes, largest] :
       {std::tuple(8, 60, 3, 10.0), std::tuple(150, 4, 3, 10.0), std::tuple(30, 40, 30, 10.0),
        std::tuple(30, 28, 30, 1e5)}) {
    Case lp(n_samples, n_sources, n_classes);
    const Subproblem all =
        lp.problem.subproblem(lp.random_point(0), lp.problem.everything(), lp.team);
    BothSides<Vector> theta;
    BothSides<Vector> rhs;
    BothSides<Vector> residual;
    for (const Side side : kSides) {
      theta[side] = uniform(lp.box(side).size(), 1, 0.01, 10);
      rhs[side] = uniform(lp.box(side).size(), 2, -1, 1);
      residual[side] = uniform(lp.box(side).n_groups(), 3, -1, 1);
    }
    for (Index r = 0; r < ssize(theta[kDuals]); r += 2) theta[kDuals][r] *= largest / 10;
    REQUIRE(splits_rows(all.saddle) == (n_classes == 30));
    NormalEquations equations(all, lp.team);
    REQUIRE(equations.factor(theta));
    const auto [dx, multiplier] = equations.solve(rhs, residual);
    const BothSides<Vector> shift = lp.tensor.gradients(dx);
    for (const Side side : kSides) {
      const Box& box = lp.box(side);
      Vector left(box.size());
      Vector sums(box.n_groups());
      for (Index i = 0; i < box.size(); ++i) {
        const Index g = i / box.size(0);
        left[i] = dx[side][i] / theta[side][i] - shift[side][i] + multiplier[side][g];
        sums[g] += dx[side][i];
      }
      CHECK(distance(left, rhs[side]) < 1e-8);
      CHECK(distance(sums, residual[side]) < 1e-8);
    }
  }
}

TEST_CASE("refining a small working set solves the whole LP, and crossover finds its basis") {
  for (const Setting setting : {Setting{0.5, 1}, Setting{0.2, 3, true}}) {
    Case lp(60, 200, 3, setting);
    Point point;
    const Refined result = refined(lp, point);
    CHECK(ssize(result.selection[kWeights]) < 400);
    CHECK(lp.gap(point.value) < 1e-8);

    // A vertex has a free weight for each row that binds and each class's sum, less one for rho.
    const Crossover crossover(lp.problem, result.subproblem, result.selection, point, lp.team);
    CHECK(crossover.surplus == 0);
    CHECK(ssize(crossover.selection[kWeights]) == ssize(crossover.selection[kDuals]) + 3 - 1);
  }
}

TEST_CASE("the assembled rows are the margins and the sums of the weights") {
  Case lp(9, 5, 3);
  const Point point = lp.random_point(4);
  const LinearProgram program =
      assemble(lp.problem.subproblem(point, lp.problem.everything(), lp.team), 2, lp.team);
  Vector rows(program.row_lower.size());
  for (Index c = 0; c < 15; ++c) {
    for (Index e = program.starts[c]; e < program.starts[c + 1]; ++e)
      rows[program.indices[e]] += program.values[e] * point.value[kWeights][c];
  }
  Vector expected = lp.tensor.gradients(point.value)[kDuals];
  for (double& margin : expected) margin /= -2;
  expected.insert(expected.end(), 3, 5.0);
  CHECK(distance(rows, expected) < 1e-12);
}

TEST_CASE("out of time, a pass that drags on is dropped for the sum rule") {
  Tensor tensor(12, 600, 3);
  const auto dawdle = [](std::string_view, double) {
    std::this_thread::sleep_for(std::chrono::milliseconds(450));
    return true;
  };
  Team team({.max_time = 0, .progress = dawdle});
  const std::array path{Setting{0.5, 1}};
  const Solution solution =
      solve_path(tensor, tensor.labels, Vector(12, 1.0), path, 1e-8, {}, team)[0];
  CHECK(solution.report.status == Status::time_limit);
  CHECK(solution.report.objective == HUGE_VAL);
  CHECK(solution.weights == Vector(1800, 1.0));
  Team patient;
  CHECK(distance(solution.scores, MergedSources(tensor, true, patient).plain_scores()) < 1e-10);
}

TEST_CASE("a path's solutions have the objectives that they report, with or without sifting") {
  for (const Index n_sources : {50, 5500}) {
    const std::array path{Setting{0.3, 0.5}, Setting{0.6, 3, true}};
    Case first(24, n_sources, 3);
    const auto solutions =
        solve_path(first.tensor, first.tensor.labels, first.costs, path, 1e-8, {}, first.team);
    for (Index i = 0; i < 2; ++i) {
      const Case lp(24, n_sources, 3, path[i]);
      const auto& [weights, scores, margin, report] = solutions[i];
      CHECK(report.converged);
      CHECK(violation(lp.box(kWeights), weights) < 1e-8);
      CHECK(lp.bounds({weights, Vector(48)}).second ==
            doctest::Approx(report.objective).epsilon(1e-10));
    }
  }
}

}  // namespace lindep::plain
