#include <doctest/doctest.h>

#include <random>

#include "model/kernels/geometry.hpp"
#include "numeric/fixed_lines.hpp"

namespace lindep {
namespace {

// Small whole numbers, so that every sum of products is exact.
template <class T>
std::vector<T> whole_numbers(Index n, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<T> values(n);
  for (T& value : values) value = static_cast<T>(random() % 41) - 20;
  return values;
}

template <class Stored, class Real>
void check_products(Index n_lines, Index count, Index depth, Index first) {
  const Index line_stride = round_up(depth, kPanelWidth);
  const auto lines = whole_numbers<Real>(n_lines * line_stride, 0);
  const auto fixed = whole_numbers<float>(count * depth, 1);
  const Index stride = round_up(count - first, kPanelWidth);
  std::vector<Real> by_panels(n_lines * stride, NAN);
  Panels<Stored>(fixed.data(), count, depth, 0.25F)
      .template multiply<Real>(
          {lines.data(), n_lines, line_stride, first, count, by_panels.data(), stride});
  Vector by_lines(n_lines * count, NAN);
  FixedLines<Real>(Vector(fixed.begin(), fixed.end()).data(), count, depth)
      .multiply(lines.data(), n_lines, line_stride, by_lines.data(), count);
  Index n_wrong = 0;
  for (Index i = 0; i < n_lines; ++i) {
    for (Index j = 0; j < count; ++j) {
      const double expected = std::inner_product(&fixed[j * depth], &fixed[j * depth] + depth,
                                                 &lines[i * line_stride], 0.0);
      n_wrong += by_lines[i * count + j] != expected ||
                 (j >= first && by_panels[i * stride + j - first] != expected);
    }
  }
  CHECK(n_wrong == 0);
}

}  // namespace

TEST_CASE("products are the plain sums, for every shape of tile and instruction set") {
  for (const InstructionSet set : instruction_sets()) {  // The best is the last, and stays.
    active_instruction_set = set;
    for (const auto [n_lines, count, depth, first] :
         {std::array{1, 1, 1, 0}, {2, 71, 5, 16}, {11, 19, 270, 0}, {17, 41, 17, 32}}) {
      check_products<std::int16_t, float>(n_lines, count, depth, first);
      check_products<float, double>(n_lines, count, depth, first);
    }
  }
}

TEST_CASE("rounded points use most of their 16 bits, and no more") {
  for (const float largest : {1.F, 3.7F, 7.9997F, 7.99999F, 8.F, 1e4F}) {
    const std::array given{largest, -largest, largest / 3, 1e-9F};
    std::array values = given;
    const float step = round_to_16_bits({2, 2, values.data()});
    CHECK(largest / step > 16'000);
    for (Index k = 0; k < 4; ++k) {
      CHECK(std::abs(values[k] - given[k]) <= step / 2);
      CHECK(values[k] == step * static_cast<float>(static_cast<std::int16_t>(values[k] / step)));
    }
  }
}

}  // namespace lindep
