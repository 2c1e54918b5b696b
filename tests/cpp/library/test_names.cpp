#include "toy.hpp"

namespace lindep::toy {

TEST_CASE("the default model names its columns, its views and its members apart") {
  const Data train = features(0, 30, 4);
  FitOptions options;
  options.source_names = {"a", "b", "twin", "twin"};
  options.views = {{"left", {0}}, {"right", {1, 2, 3}}};
  const Model model = fit_views(train.x(), train.labels, options);
  CHECK(model.names().inputs == options.source_names);
  CHECK(std::ssize(model.names().sources) == model.n_sources());
  CHECK(model.names().sources.front().starts_with("left: "));
  CHECK(model.view_names() == std::vector<std::string>{"left", "right"});
  CHECK(find_column(model.names(), "b") == 1);
  CHECK_REFUSED(find_column(model.names(), "twin"), "more than one column is named 'twin'");
  CHECK_REFUSED(find_column(model.names(), "c"), "no column is named 'c'");
  CHECK_REFUSED(find_column(lfdm().names(), "a"), "fitted without names");
}

TEST_CASE("only the columns that are read change a score") {
  FitOptions options;
  options.max_features = 2;
  const Model model = lfdm(options);
  const Data test = features(1);
  Data spoilt = test;
  REQUIRE(model.columns_read().size() == 2);
  for (Index at = 0; at < std::ssize(test.values); ++at) {
    if (std::ranges::count(model.columns_read(), at % test.columns) == 0)
      spoilt.values[at] = HUGE_VAL;
  }
  CHECK(scores(model, spoilt.x()) == scores(model, test.x()));
}

}  // namespace lindep::toy
