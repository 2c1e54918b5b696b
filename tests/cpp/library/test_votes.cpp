// LFDM on sparse data, through the public interface.
#include "toy.hpp"

namespace lindep::toy {

TEST_CASE("votes learn sparse counts, and their LP is solved without HiGHS") {
  const Data data = words(0);
  const Data fresh = words(1);
  FitOptions options;
  options.tolerance = 1e-9;
  options.max_features = kAllFeatures;
  const Model model = fit_lfdm(Compact(data, Compressed::rows).x(), data.labels, options);
  CHECK(model.report().gap <= 1e-9);
  CHECK(model.report().tolerance == 1e-9);
  CHECK(std::ssize(model.columns_read()) < data.columns);
  CHECK(std::ssize(model.weights()) == 3 * data.columns);
  CHECK(scores(model, fresh.x()) == scores(fit_lfdm(data.x(), data.labels, options), fresh.x()));

  Index n_right = 0;
  for (Index i = 0; const Label& label : model.predict(fresh.x()))
    n_right += static_cast<Index>(std::get<std::int64_t>(label) == fresh.labels[i++]);
  CHECK(n_right > 75);
}

TEST_CASE("empty columns cost a model nothing") {
  const Data data = words(0);
  const Compact narrow(data, Compressed::rows);
  Compact wide = narrow;
  wide.columns = INT32_MAX;
  for (auto& index : wide.indices) index *= 5'000'000;
  const Model model = Model::from_bytes(fit_lfdm(wide.x(), data.labels).to_bytes());
  Scratch scratch(model);
  Control control;
  control.scratch = &scratch;
  CHECK(model.n_inputs() == INT32_MAX);
  CHECK(scores(model, wide.x(), control) == scores(fit_lfdm(narrow.x(), data.labels), narrow.x()));
}

}  // namespace lindep::toy
