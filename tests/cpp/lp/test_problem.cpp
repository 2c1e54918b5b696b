#include <doctest/doctest.h>

#include "lp/plain.hpp"
#include "lp/problem/certificate.hpp"
#include "lp/problem/working_set.hpp"

namespace lindep::plain {

TEST_CASE("a best response is the greedy one, and an ascent step is a projection") {
  Case lp(30, 20, 3, {0.4, 3, true});
  REQUIRE(lp.box(kWeights).lower[0] == -2);
  const Point point = lp.random_point(0);
  for (const Side side : kSides) {
    const Box& box = lp.box(side);
    const Vector& gradient = point.gradient[side];
    CHECK(best_response(box, gradient, lp.team).value == doctest::Approx(maximum(box, gradient)));

    const Vector scaling = uniform(box.size(), 1, 0.1, 2);
    Vector moved(box.size());
    for (Index g = 0; g < box.n_groups(); ++g) {
      double multiplier = 100;
      ascend(box, g, point.value[side], gradient, scaling, 0.7, multiplier, moved);
    }
    CHECK(violation(box, moved) < 1e-8);
    // A projection is the best response to the part of the step that it has cut off.
    Vector rest(box.size());
    for (Index i = 0; i < box.size(); ++i)
      rest[i] = 0.7 * gradient[i] - (moved[i] - point.value[side][i]) / scaling[i];
    CHECK(dot(rest, moved) == doctest::Approx(maximum(box, rest)).epsilon(1e-8));
  }
}

TEST_CASE("a pass gives the products with the matrix that is written out") {
  Case lp(21, 150, 5);
  const Point point = lp.random_point(2);
  const BothSides<Vector> expected = lp.tensor.gradients(point.value);
  for (const Side side : kSides) {
    CHECK(violation(lp.box(side), point.value[side]) < 1e-10);
    CHECK(distance(point.gradient[side], expected[side]) < 1e-11);
    Point alone{point.value, {}};
    lp.problem.update_gradient(side, alone, lp.team);
    CHECK(distance(alone.gradient[side], expected[side]) < 1e-11);
  }
}

TEST_CASE("identical sources are merged, and the sum rule counts them all") {
  Team team;
  Tensor tensor(10, 6, 3);
  tensor.copy_source(1, 4);
  tensor.copy_source(1, 5);
  const MergedSources sources(tensor, true, team);
  CHECK(sources.copies() == Vector{1, 3, 1, 1});
  CHECK(sources.distinct_of() == Indices{0, 1, 2, 3, 1, 1});
  Vector sums(30);
  for (Index i = 0; i < 180; ++i) sums[i % 30] += tensor.at(i % 10, i / 30, i % 30 / 10);
  CHECK(distance(sources.plain_scores(), sums) < 1e-13);
}

TEST_CASE("a certificate keeps the best of each bound") {
  Case lp(24, 15, 4);
  Certificate certificate(lp.problem, 1e-8, lp.team);
  std::pair best(-HUGE_VAL, lp.bounds(lp.problem.sum_rule().value).second);
  for (unsigned seed = 0; seed < 20; seed += 2) {
    const Point point = lp.random_point(seed);
    certificate.consider(point, DualityGap(lp.problem.saddle(), point, lp.team), {},
                         Finisher::interior_point, false);
    const auto [lower, upper] = lp.bounds(point.value);
    best = {std::max(best.first, lower), std::min(best.second, upper)};
  }
  const Report report = std::move(certificate).solution(false).report;
  CHECK(report.lower_bound == doctest::Approx(best.first));
  CHECK(report.objective == doctest::Approx(best.second));
  CHECK(report.status == Status::stalled);
}

TEST_CASE("a working set has the free variables, then those of the least reduced cost") {
  Team team;
  Saddle saddle;
  saddle.box[kWeights] = {Vector(8, 0.0), Vector(8, 1.0), {0, 8}, {3.5}};
  Point point;
  point.gradient[kWeights] = {9, 5, 1, 0, -2, -4, -7, -9};
  point.value[kWeights] = {1, 1, 1, 0.5, 0, 0, 0, 0};
  DualityGap gap;
  gap.best[kWeights] = best_response(saddle.box[kWeights], point.gradient[kWeights], team);
  gap.total = 1;
  const auto chosen = [&](WorkingSetRule rule) {
    return choose_working_set(kWeights, saddle, point, gap, {}, rule, team);
  };
  CHECK(chosen({.gaps = 0.5, .count = 1}) == Indices{2, 3, 4});
  CHECK(chosen({.gaps = 6, .count = 1}) == Indices{2, 3, 4, 5});
  CHECK(chosen({.gaps = 0.5, .count = 2}) == Indices{1, 2, 3, 4, 5});
}

}  // namespace lindep::plain
