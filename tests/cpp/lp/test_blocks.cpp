#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "fit/densities/training.hpp"
#include "linalg/dense.hpp"
#include "lp/problem/problem.hpp"
#include "lp/quantized/quantized.hpp"
#include "lp/screen/pdhg.hpp"
#include "lp/screen/scaling.hpp"

namespace lindep {
namespace {

double relative_error(Vector found, const Vector& expected) {
  add_scaled(-1, expected.data(), found.data(), ssize(found));
  return std::sqrt(dot(found, found) / dot(expected, expected));
}

constexpr Index kClasses = 5;

// An LP on Poisson counts. Each class has its own features, at `contrast` times the usual rate.
struct Counts {
  Counts(Index n_rows, Index n_features, double rate, double contrast)
      : labels(classes_in_turn(n_rows)),
        x(draw(n_rows, n_features, rate, contrast)),
        samples(n_rows, labels, kClasses, {}),
        columns({n_rows, n_features, Dense<double>{x.data(), n_features, 1}}, samples, team),
        posteriors(TrainingScores::fit(
            columns, plan, [](double) {}, team)),
        sources(*posteriors, true, team),
        problem(sources, labels, samples.weights, {0.5, 1}) {}

  static Indices classes_in_turn(Index n_rows) {
    Indices labels = up_to(n_rows);
    for (std::int32_t& label : labels) label %= kClasses;
    return labels;
  }

  static Vector draw(Index n_rows, Index n_features, double rate, double contrast) {
    std::mt19937 random(static_cast<unsigned>(100 * rate));
    Vector x(n_rows * n_features);
    for (Index i = 0; i < ssize(x); ++i) {
      const bool own = i / n_features % kClasses == i % n_features % kClasses;
      x[i] = std::poisson_distribution(own ? contrast * rate : rate)(random);
    }
    return x;
  }

  [[nodiscard]] Point random_point(unsigned seed) const {
    std::mt19937 random(seed);
    Point point = problem.origin();
    for (Vector& side : point.value) {
      for (double& value : side) value = std::uniform_real_distribution()(random);
    }
    return point;
  }

  Team team;
  Indices labels;
  Vector x;
  Samples samples;
  Columns columns;
  DensityOptions options;
  DensityPlan plan{
      .options = &options, .shrinkage = 0.5, .leave_one_out = true, .link = Link::linear};
  std::unique_ptr<TrainingScores> posteriors;
  MergedSources sources;
  Problem problem;
};

TEST_CASE("every kind of block gives the gradients of an exact pass") {
  for (const double rate : {0.04, 3.0}) {
    Counts counts(90, 150, rate, 1);
    const Problem& problem = counts.problem;
    const MergedSources& sources = counts.sources;
    Team& team = counts.team;
    const bool sparse = sources.shape().n_groups > 0;
    REQUIRE(sparse == (rate < 1));
    Point exact = counts.random_point(0);
    problem.evaluate(exact, team);

    const Subproblem subproblem = problem.subproblem(problem.origin(), problem.everything(), team);
    Saddle rounded = subproblem.saddle;
    rounded.blocks = quantize(sources, team);
    rounded = restrict_quantized(rounded, exact, problem.everything(), sources, team).saddle;
    Saddle dense = subproblem.saddle;
    for (Index l = 0; l < kClasses; ++l) dense.blocks[l] = subproblem.blocks[l]->dense();
    for (const auto& [saddle, tolerance] :
         {std::pair(subproblem.saddle, 1e-12), std::pair(dense, 1e-12),
          std::pair(rounded, sparse ? 1e-6 : 0.03)}) {
      Point point = problem.origin();
      for (const Side side : kSides) saddle.move(side, exact.value[side], point, team);
      const double error =
          std::max(relative_error(point.gradient[kWeights], exact.gradient[kWeights]),
                   relative_error(point.gradient[kDuals], exact.gradient[kDuals]));
      CHECK(error < tolerance);
    }
  }
}

TEST_CASE("a subproblem that grows has the blocks of one that is read afresh") {
  for (const double rate : {0.04, 3.0}) {
    Counts counts(90, 150, rate, 1);
    const Point point = counts.random_point(1);
    const auto every = [&](Index stride) {
      Selection selection = counts.problem.everything();
      for (Indices& side : selection) std::erase_if(side, [=](Index i) { return i % stride != 0; });
      return selection;
    };
    const Subproblem small = counts.problem.subproblem(point, every(14), counts.team);
    const Subproblem grown = counts.problem.subproblem(point, every(7), counts.team, &small);
    const Subproblem fresh = counts.problem.subproblem(point, every(7), counts.team);
    for (const Side side : kSides) {
      Vector found(fresh.point.gradient[other(side)].size());
      Vector expected = found;
      grown.saddle.update_gradient(side, fresh.point.value[side], found, counts.team);
      fresh.saddle.update_gradient(side, fresh.point.value[side], expected, counts.team);
      CHECK(relative_error(found, expected) == 0);
    }
  }
}

TEST_CASE("coupled aggregates let first-order steps get much further on wide data") {
  Counts counts(100, 3000, 0.02, 4);
  Team& team = counts.team;
  const Selection all = counts.problem.everything();
  Point start = counts.problem.sum_rule();
  counts.problem.evaluate(start, team);
  const Subproblem subproblem = counts.problem.subproblem(start, all, team);
  const Saddle& saddle = subproblem.saddle;
  DiagonalScaling scales(counts.sources);
  scales.reset(counts.problem, false);
  const BothSides<Vector> scaling = scales.of(subproblem, all[kWeights]);

  const auto gap_after = [&](Index max_aggregates) {
    DualPreconditioner preconditioner(saddle, scaling,
                                      scales.variances(saddle, all[kWeights], scaling[kWeights]),
                                      max_aggregates, team);
    StepSize steps{.size = scales.first_step()};
    Point point = start;
    for (Report::Counts taken; taken.screen_steps < 100;) {
      point = run_pdhg(saddle, scaling, preconditioner, point, DualityGap(saddle, point, team), 10,
                       steps, taken, team);
    }
    const Vector& duals = point.value[kDuals];
    CHECK(std::reduce(duals.begin(), duals.end()) == doctest::Approx(counts.problem.budget()));
    CHECK(std::ranges::min(duals) >= 0);
    CHECK(std::ranges::max(duals) <= 1);
    return DualityGap(saddle, point, team).total;
  };
  CHECK(gap_after(20) < gap_after(0) / 5);
}

}  // namespace
}  // namespace lindep
