#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <random>

#include "density/training.hpp"
#include "lp/problem.hpp"
#include "lp/sketch.hpp"
#include "numeric/dense.hpp"

namespace lindep {
namespace {

double relative_error(Vector found, const Vector& expected) {
  add_scaled(-1, expected.data(), found.data(), ssize(found));
  return std::sqrt(dot(found, found) / dot(expected, expected));
}

TEST_CASE("every kind of block gives the pulls of an exact pass") {
  constexpr Index kRows = 90;
  constexpr Index kFeatures = 150;
  for (const double rate : {0.04, 3.0}) {
    std::mt19937 random(static_cast<unsigned>(100 * rate));
    Vector x(kRows * kFeatures);
    for (double& count : x) count = std::poisson_distribution(rate)(random);
    Indices labels(kRows);
    for (std::int32_t j = 0; j < kRows; ++j) labels[j] = j % 5;

    Team team;
    const Samples samples(kRows, labels, 5, {});
    const Columns columns({kRows, kFeatures, Dense<double>{x.data(), kFeatures, 1}}, samples);
    DensityOptions options;
    options.shrinkage = 0.5;
    const TrainingPosteriors posteriors(columns, options, Link::linear, team);
    const bool sparse = posteriors.shape().n_groups > 0;
    REQUIRE(sparse == (rate < 1));
    const Sources sources(posteriors, true, team);
    Problem problem(sources, labels, samples.weights);
    problem.pose(0.5, 1);

    Point exact = problem.origin();
    for (Vector& side : exact.value) {
      for (double& value : side) value = std::uniform_real_distribution()(random);
    }
    problem.evaluate(exact, team);

    const Core core = problem.core(problem.origin(), problem.everything(), team);
    const auto sketch = sparse ? sparse_sketch(sources, team) : byte_sketch(sources, team);
    Saddle sketched = core.saddle;
    Saddle dense = core.saddle;
    for (Index l = 0; l < 5; ++l) {
      sketched.blocks[l] = sketch->block(l, core.samples[l], core.sources[l]);
      dense.blocks[l] = core.blocks[l]->dense();
    }
    for (const auto& [saddle, tolerance] : {std::pair(core.saddle, 1e-12), std::pair(dense, 1e-12),
                                            std::pair(sketched, sparse ? 1e-6 : 0.03)}) {
      Point point = problem.origin();
      for (const Side side : kSides) saddle.move(side, exact.value[side], point, team);
      const double error = std::max(relative_error(point.pull[kWeights], exact.pull[kWeights]),
                                    relative_error(point.pull[kDuals], exact.pull[kDuals]));
      CHECK(error < tolerance);
    }
  }
}

}  // namespace
}  // namespace lindep
