#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "linalg/dense.hpp"
#include "numeric/dct.hpp"
#include "numeric/elementary.hpp"
#include "numeric/quantile.hpp"
#include "numeric/sort.hpp"

namespace lindep {
namespace {

Vector draw(Index n, unsigned seed) {
  std::mt19937 random(seed);
  std::cauchy_distribution<double> heavy;
  Vector values(n);
  for (double& value : values) value = seed % 2 == 0 ? heavy(random) : std::round(heavy(random));
  return values;
}

TEST_CASE("exp and log agree with the C library on every instruction set") {
  for (const InstructionSet set : instruction_sets()) {
    active_instruction_set = set;
    const auto [exp_error, log_error] = vectorized([]() LINDEP_INLINE {
      std::pair<double, double> worst;
      for (int i = 0; i < 7000; ++i) {
        const double x = -0.1003 * i;
        worst.first = std::max(worst.first, std::abs(exp_negative(x) / std::exp(x) - 1));
        worst.second = std::max(worst.second, std::abs(log_positive(std::exp(x / 50)) - x / 50));
      }
      return worst;
    });
    CHECK(exp_error < 1e-12);
    CHECK(log_error < 1e-14);
  }
  CHECK(exp_negative(-HUGE_VAL) == 0);
}

TEST_CASE("the bucket sort is a stable sort") {
  BucketSorter sorter;
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::vector<Keyed> items;
    for (const double key : draw(Index{seed} * seed, seed)) {
      items.push_back({std::pow(key, 1 + seed % 7), static_cast<std::int32_t>(items.size())});
    }
    std::vector<Keyed> expected = items;
    std::ranges::stable_sort(expected, {}, &Keyed::key);
    sorter.sort(items);
    CHECK(std::ranges::equal(items, expected, {}, &Keyed::index, &Keyed::index));
  }
}

TEST_CASE("the quantile of unit masses is an order statistic") {
  for (unsigned seed = 1; seed < 40; ++seed) {
    Vector keys = draw(100, seed);
    const double found = upper_quantile(keys, Vector(100, 1.0), 3.0 * seed - 0.5);
    std::ranges::sort(keys, std::greater());
    CHECK(found == keys[std::min(3 * seed - 1, 99U)]);
  }
}

TEST_CASE("the cosine transform is its defining sum") {
  const Vector x = draw(32, 0);
  const Vector y = CosineTransform(32)(x);
  for (int k = 0; k < 32; ++k) {
    double sum = 0;
    for (int i = 0; i < 32; ++i) sum += x[i] * std::cos(std::numbers::pi * k * (2 * i + 1) / 64);
    CHECK(y[k] == doctest::Approx(sum).epsilon(1e-12));
  }
}

TEST_CASE("the tiled Cholesky factor solves its system, and refuses an indefinite one") {
  constexpr Index kSize = 301;
  const auto entry = [](Index i, Index j) {
    return 1 / (1 + std::abs(static_cast<double>(i - j)));
  };
  Team team({.n_threads = 2, .progress = nullptr});
  Cholesky matrix(kSize);
  matrix.resize(kSize);
  const Vector expected = draw(kSize, 0);
  Vector x(kSize);
  for (Index i = 0; i < kSize; ++i) {
    for (Index j = i; j < kSize; ++j) matrix(i, j) = entry(i, j);
    for (Index j = 0; j < kSize; ++j) x[i] += entry(i, j) * expected[j];
  }
  REQUIRE(matrix.factor(0, team));
  matrix.solve(x.data());
  add_scaled(-1, expected.data(), x.data(), kSize);
  CHECK(dot(x, x) < 1e-24 * dot(expected, expected));

  matrix.resize(1);
  matrix(0, 0) = -1;
  CHECK_FALSE(matrix.factor(0, team));
}

}  // namespace
}  // namespace lindep
