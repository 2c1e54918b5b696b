#include "fit/fusion/newton.hpp"
#include "toy.hpp"

namespace lindep::toy {
namespace {

double share_right(const Model& model, const Data& data) {
  const std::vector<Label> found = model.predict(data.x());
  double hits = 0;
  for (Index i = 0; i < data.rows(); ++i)
    hits += found[i] == Label(std::int64_t{data.labels[i]}) ? 1 : 0;
  return hits / static_cast<double>(data.rows());
}

FitOptions two_views() {
  FitOptions options;
  options.views = {{"left", {3, 2, 1, 0}}, {"right", {4, 5, 6, 7}}};
  return options;
}

}  // namespace

TEST_CASE("the fit by log loss ends where the plain formula's gradient is zero") {
  constexpr Index kRows = 60;
  std::mt19937 random(0);  // NOLINT(bugprone-random-generator-seed)
  std::normal_distribution<double> noise;
  const Vector gaps{2, 1, -1};
  std::vector<Vector> z(3);
  Indices labels;
  for (Index e = 0; e < kRows * 3; ++e) {
    if (e % 3 == 0) labels.push_back(static_cast<std::int32_t>(e / 3 % 3));
    for (Index m = 0; m < 3; ++m)
      z[m].push_back(noise(random) + (e % 3 == labels.back() ? gaps[m] : 0));
  }
  const Vector ones(kRows, 1);
  const Vector zeros(3);
  const Outcomes outcomes{labels, ones, zeros};
  std::vector<Vector> leads(z.size());
  for (Index m = 0; m < ssize(z); ++m) leads[m] = leads_of(ClassScores::by_row(z[m], 3), outcomes);
  const std::vector<Leads> sources(leads.begin(), leads.end());
  Team team;
  const LogLossFit fit =
      Newton(sources, outcomes, 2, team).minimise({std::vector<WeightPrior>(3, {1, 0.5})});

  Vector by_weight(3);
  Vector by_offset(3);
  for (Index i = 0; i < kRows; ++i) {
    Vector odds = fit.offsets;
    for (Index l = 0; l < 3; ++l) {
      for (Index m = 0; m < 3; ++m) odds[l] += fit.weights[m] * z[m][i * 3 + l];
      odds[l] = std::exp(odds[l]);
    }
    for (Index l = 0; l < 3; ++l) {
      const double target = ((l == labels[i] ? kRows : 0) + 2.0 / 3) / (kRows + 2);
      const double error = odds[l] / (odds[0] + odds[1] + odds[2]) - target;
      by_offset[l] += error;
      for (Index m = 0; m < 3; ++m) by_weight[m] += error * z[m][i * 3 + l];
    }
  }
  for (Index l = 0; l < 3; ++l) CHECK(std::abs(by_offset[l] + 2 * fit.offsets[l]) < 1e-5);
  for (Index m = 0; m < 2; ++m) CHECK(std::abs(by_weight[m] + 0.5 * (fit.weights[m] - 1)) < 1e-5);
  CHECK(fit.weights[2] == 0);  // The reversed source is held at its bound.
  CHECK(by_weight[2] > 0.5);
}

TEST_CASE("a blend takes probabilities, and keeps a pinned weight") {
  const Data train = probabilities(0);
  std::vector<Output> outputs(8);
  outputs[1].weight = 0.25;
  const Model model = fit_blend(train.x(), outputs, train.labels);
  CHECK(model.source_weights()[1] == 0.25);
  CHECK(model.source_weights()[2] == 0);  // It comes from a constant feature.
  const Data test = probabilities(1);
  CHECK(share_right(model, test) > 0.9);
  CHECK(scores(Model::from_bytes(model.to_bytes()), test.x()) == scores(model, test.x()));
  CHECK_REFUSED(fit_blend(train.x(), std::vector<Output>(7), train.labels), "24 columns");
  Vector ratios(90);
  CHECK_REFUSED(model.log_likelihood_ratios(test.x(), ratios.data()), "two classes");
}

TEST_CASE("a blend keeps at most max_sources") {
  const Data train = probabilities(0);
  FitOptions options;
  options.max_sources = 2;
  const Model model = fit_blend(train.x(), std::vector<Output>(8), train.labels, options);
  CHECK(std::ranges::count(model.source_weights(), 0.0) == 6);
}

TEST_CASE("columns in another order than the classes are refused") {
  const Data train = probabilities(0);
  std::vector<int> renamed = train.labels;
  for (int& label : renamed) label = (label + 1) % 3;
  CHECK_REFUSED(fit_lcdm(train.x(), renamed), "below chance");
  CHECK_REFUSED(fit_blend(train.x(), std::vector<Output>(8), renamed), "below chance");
  Targets told(renamed);
  told.classes = {std::int64_t{2}, std::int64_t{0}, std::int64_t{1}};
  CHECK(fit_lcdm(train.x(), told).weights() == fit_lcdm(train.x(), train.labels).weights());
}

TEST_CASE("a match score's likelihood ratio is that of its two normal densities") {
  std::mt19937 random(0);  // NOLINT(bugprone-random-generator-seed)
  std::normal_distribution<double> noise;
  Vector values;
  std::vector<bool> genuine;
  for (int i = 0; i < 3000; ++i) {
    genuine.push_back(i % 10 == 0);
    values.push_back(100 + 10 * (noise(random) + (genuine.back() ? 2 : 0)));
  }
  const Model model =
      fit_blend(row_major(values.data(), 3000, 1), {{OutputKind::automatic, 1}}, genuine);
  const Vector tried{100, 110, 120, NAN};
  Vector ratios(4);
  model.log_likelihood_ratios(row_major(tried.data(), 4, 1), ratios.data());
  CHECK(distance(ratios, {-2, 0, 2, 0}) < 0.3);
}

TEST_CASE("the default model predicts alike from any storage, on any threads, and from its file") {
  const Data train = features(0);
  const Data test = features(1);
  const Model model = fit_views(train.x(), train.labels, two_views());
  CHECK(model.n_inputs() == 8);
  CHECK(model.n_sources() == 7);
  CHECK(model.report().converged);
  CHECK(share_right(model, test) > 0.9);
  const Vector expected = scores(model, test.x());
  CHECK(scores(Model::from_bytes(model.to_bytes()), test.x()) == expected);
  Control control;
  control.n_threads = 2;
  for (const Compressed by : {Compressed::rows, Compressed::columns}) {
    const Model sparse = fit_views(Compact(train, by).x(), train.labels, two_views(), control);
    CHECK(distance(scores(sparse, Compact(test, by).x()), expected) < 1e-9);
  }
}

TEST_CASE("the default model takes groups, a link and a request to stop") {
  const Data train = features(0);
  Targets targets(train.labels);
  for (int i = 0; i < 90; ++i) targets.groups.push_back(i / 6);
  FitOptions options = two_views();
  options.link = Link::linear;
  const Model model = fit_views(train.x(), targets, options);
  CHECK(model.source_weights().empty());
  CHECK(share_right(Model::from_bytes(model.to_bytes()), features(1)) > 0.9);
  targets.groups.pop_back();
  CHECK_REFUSED(fit_views(train.x(), targets), "89 groups");
  Control control;
  control.progress = [](std::string_view stage, double) { return stage != "kernels"; };
  CHECK_THROWS_AS(static_cast<void>(fit_views(train.x(), train.labels, {}, control)), Cancelled);
}

}  // namespace lindep::toy
