// The plan, and the folds that choose a setting, through the public interface.
#include "toy.hpp"

namespace lindep::toy {

TEST_CASE("the plan names each view's recipe, and is saved") {
  const Data data = words(0);
  const Model model = fit_lfdm(data.x(), data.labels);
  CHECK(model.plan().find("The sparse recipe") != std::string::npos);
  CHECK(Model::from_bytes(model.to_bytes()).plan() == model.plan());
  CHECK(fit_views(data.x(), data.labels).plan().find("Read as words") != std::string::npos);
}

TEST_CASE("folds choose among candidates, and the choice is fitted to all the rows") {
  // One source is right. The other is surer and knows nothing, so the sum rule is at chance.
  std::vector<double> probabilities;
  std::vector<int> labels;
  for (int i = 0; i < 120; ++i) {
    labels.push_back(i % 2);
    const double right = i % 2 == 0 ? 0.6 + i / 2e3 : 0.4 - i / 2e3;
    const double sure = i / 2 % 2 == 0 ? 0.95 : 0.05;
    probabilities.insert(probabilities.end(), {right, 1 - right, sure, 1 - sure});
  }
  const MatrixView x = row_major(probabilities.data(), 120, 4);
  FitOptions options;
  options.max_deviation_candidates = {0, 1, 0.1};
  const Model chosen = fit_lcdm(x, labels, options);
  CHECK(chosen.max_deviation() == 1);
  CHECK(chosen.nu() == 0.5);
  CHECK(distance(scores(chosen, x), scores(fit_lcdm(x, labels), x)) < 1e-9);

  options.max_deviation = 1;
  CHECK_THROWS_AS((void)fit_lcdm(x, labels, options), std::invalid_argument);
}

TEST_CASE("calibrating on folds changes the temperature alone") {
  const Data data = words(0);
  FitOptions options;
  options.max_features = kAllFeatures;
  const Model plain = fit_lfdm(data.x(), data.labels, options);
  options.calibrate = true;
  const Model calibrated = fit_lfdm(data.x(), data.labels, options);
  CHECK(calibrated.weights() == plain.weights());
  CHECK(calibrated.temperature() != plain.temperature());
}

}  // namespace lindep::toy
