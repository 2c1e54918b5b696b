#include "toy.hpp"

namespace lindep::toy {

TEST_CASE("exact posteriors are the formula, and a training row leaves itself out") {
  const std::vector<double> values{0, 1, 3, 4};
  DensityOptions options;
  options.bandwidth = Bandwidth::given;
  options.given_bandwidths = {2, 2};
  options.shrinkage = 0;
  options.exact = true;
  std::vector<double> training;
  const Posteriors posteriors(row_major(values.data(), 4, 1), std::vector{"a", "a", "b", "b"},
                              options, &training);
  const auto kernel = [](double gap) { return std::exp(-gap * gap / 8); };
  const double rival = (kernel(3) + kernel(4)) / 2;
  const double own = (kernel(0) + kernel(1)) / 2;
  CHECK(distance(posteriors.transform(row_major(values.data(), 1, 1)),
                 {own / (own + rival), rival / (own + rival)}) < 1e-10);
  CHECK(std::abs(training[0] - kernel(1) / (kernel(1) + rival)) < 1e-10);
  CHECK(posteriors.bandwidths() == options.given_bandwidths);
  CHECK(to_string(posteriors.classes()[1]) == "b");
}

TEST_CASE("the LP is equation 18") {
  const std::vector<double> p{0.75, 0.25, 0.5, 0.5, 0.125, 0.875, 0.625, 0.375};
  const CscProgram lp = assemble_lp(row_major(p.data(), 2, 4), std::vector{0, 1}, 0.25, 0.5);
  std::vector<double> dense(lp.row_lower.size() * lp.cost.size());
  for (std::size_t k = 0; k < lp.cost.size(); ++k) {
    for (auto e = lp.starts[k]; e < lp.starts[k + 1]; ++e) {
      dense[lp.indices[e] * lp.cost.size() + k] = lp.values[e];
    }
  }
  using Vector = std::vector<double>;
  CHECK(dense == Vector{0.25,  0,      0.25,  0,      -1, 1, 0,  //
                        0.375, -0.125, 0.375, -0.125, -1, 0, 1,  //
                        1,     1,      0,     0,      0,  0, 0,  //
                        0,     0,      1,     1,      0,  0, 0});
  CHECK(lp.cost == Vector{0, 0, 0, 0, -1, 2, 2});
  CHECK(lp.col_lower == Vector{0.5, 0.5, 0.5, 0.5, -HUGE_VAL, 0, 0});
  CHECK(lp.col_upper == Vector{1.5, 1.5, 1.5, 1.5, HUGE_VAL, HUGE_VAL, HUGE_VAL});
  CHECK(lp.row_lower == Vector{0, 0, 2, 2});
  CHECK(lp.row_upper == Vector{HUGE_VAL, HUGE_VAL, 2, 2});
}

}  // namespace lindep::toy
