#include <iostream>

#include "lindep/highs.hpp"
#include "toy.hpp"

namespace lindep::toy {

TEST_CASE("the manual's samples give what they say") {
#include "manual.inc"
  CHECK(label == "pear");
  CHECK(decisions == std::vector<Label>{"plum", "plum", "pear", "pear"});
  CHECK(tuned.report().converged);
}

TEST_CASE("every solver reaches the optimum of the whole LP") {
  const Data data = features(0, 120, 60);
  for (const double nu : {0.1, 0.9}) {
    FitOptions options;
    options.nu = nu;
    const double interior = fit_lfdm(data.x(), data.labels, options).report().objective;
    options.solver = highs_full();
    const Report whole = fit_lfdm(data.x(), data.labels, options).report();
    options.solver = highs();
    const Report reduced = fit_lfdm(data.x(), data.labels, options).report();
    options.solver = highs_vertex();
    CHECK(fit_lfdm(data.x(), data.labels, options).report().finished_by == Finisher::highs);
    CHECK(whole.converged);
    CHECK(reduced.converged);
    CHECK(reduced.seconds.finish > 0);
    CHECK(interior == doctest::Approx(whole.objective).epsilon(1e-7));
    CHECK(reduced.objective == doctest::Approx(whole.objective).epsilon(1e-7));
  }
}

TEST_CASE("HiGHS stops when it is cancelled or out of time") {
  const Data data = features(0, 900, 200);
  FitOptions options;
  options.solver = highs_full();
  Control control;
  int n_polls = 0;
  control.progress = [&](std::string_view stage, double) {
    return stage != "finish" || ++n_polls < 4;
  };
  CHECK_THROWS_AS(static_cast<void>(fit_lfdm(data.x(), data.labels, options, control)), Cancelled);
  CHECK(n_polls == 4);
  CHECK(!fit_lfdm(data.x(), data.labels, options, {1, 0, {}}).report().converged);
}

}  // namespace lindep::toy
