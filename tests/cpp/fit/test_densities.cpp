// Each stage of the densities against a plain formula.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include <random>

#include "fit/densities/diffusion.hpp"
#include "fit/densities/estimator.hpp"
#include "fit/densities/nodes.hpp"
#include "fit/densities/rank_tiles.hpp"
#include "fit/densities/training.hpp"
#include "fit/fusion/importance.hpp"

namespace lindep {
namespace {

// Row-major normal values, whose mean depends on the class. Every fourth column is rounded.
struct Sheet {
  Sheet(Index n, Index width, Index n_classes) : n(n), width(width), n_classes(n_classes) {
    std::mt19937 random(n);
    std::normal_distribution<double> normal;
    for (Index j = 0; j < n; ++j) {
      labels.push_back(static_cast<std::int32_t>(j % n_classes));
      for (Index k = 0; k < width; ++k) {
        const double value = normal(random) + std::cos(static_cast<double>(labels[j] * (k + 1)));
        values.push_back(k % 4 == 3 ? std::round(value) : value);
      }
    }
  }

  [[nodiscard]] Columns columns() const {
    Team team;
    return {row_major(values.data(), n, width), Samples(n, labels, n_classes, {}), team};
  }

  [[nodiscard]] Vector column(Index k) const {
    Vector all;
    for (Index j = 0; j < n; ++j) all.push_back(values[j * width + k]);
    return all;
  }

  // The posterior of a class at x, from Gaussian kernels at `points`, less that of one sample.
  [[nodiscard]] double posterior(const Vector& points, double bandwidth, double shrinkage, double x,
                                 Index label, Index without = -1) const {
    const auto size = static_cast<double>(n) / static_cast<double>(n_classes);
    Vector densities(n_classes, shrinkage / size);
    for (Index j = 0; j < n; ++j) {
      if (j == without) continue;
      const double others = without >= 0 && labels[j] == labels[without] ? size - 1 : size;
      densities[labels[j]] += std::exp(-square((x - points[j]) / bandwidth) / 2) / others;
    }
    return densities[label] / std::reduce(densities.begin(), densities.end());
  }

  Index n, width, n_classes;
  Vector values;
  Indices labels;
};

std::unique_ptr<TrainingScores> fitted(const Columns& columns, const DensityPlan& plan) {
  Team team;
  return TrainingScores::fit(columns, plan, [](double) {}, team);
}

TEST_CASE("a sparse column lists its non-zeros, and counts the zeros of each class") {
  Sheet sheet(40, 2, 2);
  std::ranges::fill(sheet.values, 0);
  sheet.values[2 * 5] = 7;
  const Columns columns = sheet.columns();
  Vector values;
  Vector counts;
  columns.read(0, values, counts);
  CHECK(values == Vector{7, 0, 0});
  CHECK(counts == Vector{1, 20, 19});
  CHECK(columns.empty(1));
}

TEST_CASE("a rank map passes through mid-ranks, and mirrors with its values") {
  const Vector values{0, 0, 0, 0, 0, 0, 1, 100};
  const RankMap map = RankMap::of(8, [&](Index i) { return values[i]; });
  const RankMap mirror = RankMap::of(8, [&](Index i) { return -values[7 - i]; });
  for (const auto& [x, rank] : {std::pair{-5.0, 3.0}, {0, 3}, {0.5, 4.75}, {1, 6.5}, {1e9, 7.5}}) {
    CHECK(map.rank(x) == rank / 8);
    CHECK(mirror.rank(-x) == 1 - rank / 8);
  }
}

TEST_CASE("tiles rank as a plain sort does, on every instruction set") {
  for (const InstructionSet set : instruction_sets()) {
    active_instruction_set = set;
    for (const Index n : {2, 8, 9, 31, 64, 100, 257, 600}) {
      Sheet sheet(n, 19, 2);
      sheet.values[5] = NAN;
      const Columns columns = sheet.columns();
      std::vector<RankMap> maps(19);
      std::vector<Position> positions(19 * n);
      Arena arena;
      rank_columns(columns, 0, 19, maps.data(), positions.data(), arena);
      Index n_wrong = 0;
      for (Index k = 0; k < 19; ++k) {
        Vector sorted = sheet.column(k);
        std::erase_if(sorted, [](double x) { return std::isnan(x); });
        std::ranges::sort(sorted);
        const RankMap map = RankMap::of(ssize(sorted), [&](Index i) { return sorted[i]; });
        n_wrong += Index{map.values != maps[k].values};
        for (Index j = 0; j < n; ++j) {
          const double x = sheet.values[j * 19 + k];
          n_wrong += Index{positions[k * n + j] != (std::isnan(x) ? kMissing : map.position(x))};
        }
      }
      CHECK(n_wrong == 0);
    }
  }
}

TEST_CASE("the bandwidth rules, on a sample small enough to work by hand") {
  Mixture mixture{.starts = {0, 3, 6},
                  .values = {0, 1, 3, 1, 3, 5},
                  .masses = Vector(6, 1),
                  .totals = {3, 3},
                  .bandwidths = Vector(2)};
  const Vector values{0, 1, 3, 5};
  const Vector masses{1, 2, 2, 1};
  const Vector sizes{3, 3};
  const double factor = std::pow(4. / 9, 0.2);
  choose_bandwidths(Bandwidth::normal, 1, {values, masses}, sizes, sizes, mixture);
  CHECK(mixture.bandwidths[0] == doctest::Approx(1 / 0.6745 * factor));
  CHECK(mixture.bandwidths[1] == doctest::Approx(2 / 0.6745 * factor));
  choose_bandwidths(Bandwidth::pooled, 1, {values, masses}, sizes, sizes, mixture);
  CHECK(mixture.bandwidths[0] == doctest::Approx(1.5 * std::sqrt((14. / 3 + 8) / 6) * factor));
}

TEST_CASE("the diffusion rule nears the best bandwidth for a large normal sample") {
  Vector values = Sheet(20'000, 1, 1).values;
  std::ranges::sort(values);
  const auto found = diffusion_bandwidth({values, Vector(20'000, 1)}, 20'000);
  CHECK(found.value_or(0) / std::pow(4. / 60'000, 0.2) == doctest::Approx(1).epsilon(0.05));
}

TEST_CASE("a grid is fine near the data, skips gaps, and locates any value") {
  const Vector values{0, 0.35, 1, 1000};
  Vector nodes;
  spread_nodes({values, Vector(4, 1)}, 0.1, 2, nodes);
  CHECK(ssize(nodes) < 100);
  const Grid grid(nodes);
  for (const double x : {-2.0, 0.0, 0.35, 0.99, 500.0, 1000.0, 1002.0}) {
    REQUIRE(grid.covers(x));
    const auto [node, t] = grid.locate(x);
    CHECK(nodes[node] + t * (nodes[node + 1] - nodes[node]) == doctest::Approx(x));
    if (0 <= x && x <= 1) CHECK(nodes[node + 1] - nodes[node] < 0.1001);
  }
}

TEST_CASE("every kind of feature gives the formula's posteriors, with and without each sample") {
  const Sheet sheet(60, 4, 3);
  const Columns columns = sheet.columns();
  for (const int variant : {0, 1, 2, 3}) {
    const bool ranks = variant >= 2;
    DensityOptions options;
    options.bandwidth = Bandwidth::pooled;
    options.exact = variant % 2 == 1;
    DensityPlan plan{.options = &options, .shrinkage = 0.5, .ranks = ranks};
    if (ranks) plan.rank_rule = RankRule{.factor = 2, .least = kNarrowestTabled};
    const auto scores = fitted(columns, plan);
    const Densities& densities = *scores->densities();
    CHECK((densities.ranked != nullptr) == (variant == 2));
    for (const bool leaving : {false, true}) {
      if (leaving) scores->leave_each_out();
      double error = 0;
      for (Index k = 0; k < 4; ++k) {
        Vector points = sheet.column(k);
        Vector lines(60 * line_width(3));
        leaving ? scores->read(k, lines.data())
                : densities.read(k, points, std::nullopt, lines.data());
        for (double& x : points)
          x = densities.ranked ? densities.ranked->maps[k].rank(x)
                               : densities.features[k].on_axis(x);
        for (Index cell = 0; cell < Index{60} * 3; ++cell) {
          const auto [j, l] = std::div(cell, Index{3});
          const double plain = sheet.posterior(points, densities.bandwidths()[k], 0.5, points[j], l,
                                               leaving ? j : -1);
          error += std::abs(lines[j * line_width(3) + l] - plain) / (4 * 60 * 3);
        }
      }
      CHECK(error < (options.exact ? 1e-12 : 4e-4));
    }
  }
}

TEST_CASE("a categorical column must hold codes") {
  const Sheet sheet(20, 1, 2);
  const Columns columns = sheet.columns();
  const DensityOptions options;
  CHECK_THROWS_AS(fitted(columns, {.options = &options, .categorical = {0}}),
                  std::invalid_argument);
}

TEST_CASE("the ranked layout's products are those of its lines") {
  for (const Index n_classes : {2, 7, 10, 21}) {
    Sheet sheet(3 * n_classes + 20, 11, n_classes);
    sheet.values[14] = NAN;
    const Columns columns = sheet.columns();
    const DensityOptions options;
    const DensityPlan plan{.options = &options,
                           .shrinkage = 1,
                           .rank_rule = RankRule{.factor = 2, .least = kNarrowestTabled},
                           .ranks = true,
                           .centre = true,
                           .link = Link::linear};
    const auto scores = fitted(columns, plan);
    const Index width = line_width(n_classes);
    const Vector weights = Sheet(n_classes, 11, 1).values;
    Vector coefficients = Sheet(sheet.n, width, 1).values;
    std::fill_n(coefficients.begin(), 3 * width, 0.0);
    for (const bool leaving : {false, true}) {
      if (leaving) scores->leave_each_out();
      Vector gradient(weights.size());
      Vector fused(coefficients.size());
      Vector sums(fused.size());
      Vector spreads(weights.size());
      Vector scratch;
      std::vector<Scores::Summary> summaries(11);
      const Scores::Product product{weights.data(), gradient.data(), 11, coefficients.data(),
                                    fused.data()};
      scores->multiply(up_to(11), {&product, 1}, scratch);
      scores->summarise(up_to(11), summaries.data(), spreads.data(), sums.data(), scratch);

      double error = 0;
      Vector lines(fused.size());
      Vector picked(2);
      const Indices samples{1, 9};
      for (Index k = 0; k < 11; ++k) {
        scores->read(k, lines.data());
        scores->read_columns(k, std::array{Scores::Column{1, samples, picked.data()}}, scratch);
        error +=
            std::abs(picked[0] - lines[width + 1]) + std::abs(picked[1] - lines[9 * width + 1]);
        for (Index at = 0; at < ssize(lines); ++at) {
          if (at % width >= n_classes) continue;
          fused[at] -= weights[at % width * 11 + k] * lines[at];
          gradient[at % width * 11 + k] -= coefficients[at] * lines[at];
          sums[at] -= lines[at];
          error += std::max(std::abs(lines[at]) - summaries[k].largest, 0.0);
        }
      }
      for (Index at = 0; at < ssize(lines); ++at)
        error += at % width < n_classes ? std::abs(fused[at]) + std::abs(sums[at]) : 0;
      for (const double rest : gradient) error += std::abs(rest);
      const Samples all(sheet.n, sheet.labels, n_classes, {});
      Vector costs(sheet.n);
      for (Index j = 0; j < sheet.n; ++j)
        costs[j] = sheet.labels[j] == 2 ? 0 : 1.0 + static_cast<double>(j % 3);
      Team team;
      const Vector contrasts = class_contrasts(*scores, all, costs, team);
      for (Index e = 0; const double found : scores->contrasts(all, costs, team))
        error += std::abs(found - contrasts[e++]);
      CHECK(error < 1e-11);
    }
  }
}

}  // namespace
}  // namespace lindep
