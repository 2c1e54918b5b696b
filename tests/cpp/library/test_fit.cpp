#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <set>
#include <thread>

#include "library/serial_blas.hpp"
#include "toy.hpp"

namespace lindep::toy {
namespace {

bool holds_after_fork(const std::function<bool()>& check) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    alarm(30);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace

TEST_CASE("both models are certified, and classify new rows") {
  for (const bool is_lfdm : {true, false}) {
    const Model model = is_lfdm ? lfdm() : lcdm();
    CHECK(model.report().converged);
    CHECK(model.report().gap <= 1e-8);
    CHECK(model.n_sources() == 8);
    CHECK(model.n_inputs() == (is_lfdm ? 8 : 24));
    const Data test = is_lfdm ? features(1) : probabilities(1);
    const std::vector<Label> predicted = model.predict(test.x());
    int right = 0;
    for (Index i = 0; i < test.rows(); ++i) right += predicted[i] == Label(test.labels[i]) ? 1 : 0;
    CHECK(right >= 85);
  }
}

TEST_CASE("LCDM's scores are equation 14, and its probabilities their softmax") {
  FitOptions options;
  options.class_weights = {1, 2, 3};
  options.link = Link::linear;
  const Model model = lcdm(options);
  const Data test = probabilities(1, 1);
  std::vector<double> expected = model.intercepts();
  CHECK(expected[2] - expected[0] == doctest::Approx(model.temperature() * std::log(3)));
  for (Index at = 0; at < 24; ++at) {
    expected[at % 3] += model.weights()[at % 3 * 8 + at / 3] * (test.values[at] - 1.0 / 3);
  }
  CHECK(distance(scores(model, test.x()), expected) < 1e-12);

  std::vector<double> p(3);
  model.probabilities(test.x(), p.data());
  CHECK(p[0] + p[1] + p[2] == doctest::Approx(1));
  CHECK(std::log(p[0] / p[1]) ==
        doctest::Approx((expected[0] - expected[1]) / model.temperature()));
}

TEST_CASE("storage changes nothing") {
  const Data data = features(0);
  const Model model = lfdm();
  std::vector<float> transposed(data.values.size());
  for (Index at = 0; at < std::ssize(data.values); ++at) {
    transposed[at] = static_cast<float>(data.values[at % 90 * 8 + at / 90]);
  }
  const Compact by_rows(data, Compressed::rows);
  const Compact by_columns(data, Compressed::columns);
  for (const MatrixView& x :
       {column_major(transposed.data(), 90, 8), by_rows.x(), by_columns.x()}) {
    CHECK(fit_lfdm(x, data.labels).weights() == model.weights());
    CHECK(distance(scores(model, x), scores(model, data.x())) < 1e-12);
  }
}

TEST_CASE("a row scores the same alone as in a batch") {
  for (const bool is_lfdm : {true, false}) {
    const Data train = features(0, 90, 70);
    const Model model = is_lfdm ? fit_lfdm(train.x(), train.labels) : lcdm();
    const Data test = is_lfdm ? features(1, 90, 70) : probabilities(1);
    std::vector<double> alone(test.rows() * 3);
    for (Index i = 0; i < test.rows(); ++i) model.scores(test.row(i), &alone[i * 3]);
    CHECK(alone == scores(model, test.x()));
  }
}

TEST_CASE("labels come back as given") {
  const std::vector<double> values{0, 1, 10, 11};
  const auto last = [&](const Targets& targets) {
    const MatrixView x = row_major(values.data(), 4, 1);
    return to_string(Model::from_bytes(fit_lfdm(x, targets).to_bytes()).predict(x).back());
  };
  CHECK(last(std::vector{5, 5, -3, -3}) == "-3");
  CHECK(last(std::vector<std::uint64_t>{0, 0, UINT64_MAX, UINT64_MAX}) == "18446744073709551615");
  CHECK(last(std::vector{Kernel::triangle, Kernel::triangle, Kernel::box, Kernel::box}) == "2");
  CHECK(last(std::vector{2.0, 2.0, 0.1, 0.1}) == "0.1");
  CHECK(last(std::vector{true, true, false, false}) == "false");
  CHECK(last(std::vector{"b", "b", "\xF0\x9F\x8D\x8E", "\xF0\x9F\x8D\x8E"}) == "\xF0\x9F\x8D\x8E");
}

TEST_CASE("a feature's scale and offset change no label, and a far value no other row") {
  const Model model = lfdm();
  const std::vector<Label> expected = model.predict(features(0).x());
  for (const auto& [scale, offset] : {std::pair{1e-9, 0.0}, {-1e9, 0.0}, {1.0, 1e9}}) {
    Data data = features(0);
    for (double& value : data.values) value = value * scale + offset;
    CHECK(fit_lfdm(data.x(), data.labels).predict(data.x()) == expected);
  }
  Data far = features(0);
  far.values[0] = 1e200;
  Data nearer = features(0);
  nearer.values[0] = 100;  // Also beyond the training range, where the posteriors hold.
  CHECK(distance(scores(model, far.x()), scores(model, nearer.x())) < 1e-6);
}

TEST_CASE("hard votes are certified, from one source or from copies of it") {
  for (const Index n_sources : {1, 4}) {
    Data votes{std::vector<double>(30 * n_sources * 3), {}, n_sources * 3};
    for (int i = 0; i < 30; ++i) {
      votes.labels.push_back(i % 3);
      const int vote = i < 27 ? i % 3 : (i + 1) % 3;
      for (Index k = 0; k < n_sources; ++k) votes.values[(i * n_sources + k) * 3 + vote] = 1;
    }
    const Model model = fit_lcdm(votes.x(), votes.labels);
    CHECK(model.report().converged);
    CHECK(model.predict(votes.row(1)).front() == Label(1));
  }
}

TEST_CASE("the report counts the diffusion rule's fall-backs, also after a reload") {
  const Data data = features(0);
  FitOptions options;
  options.density.bandwidth = Bandwidth::diffusion;
  const Model model = lfdm(options);
  const Index n_fallbacks = Posteriors(data.x(), data.labels, options.density).n_fallbacks();
  CHECK(n_fallbacks > 0);
  CHECK(model.report().n_fallbacks == n_fallbacks);
  CHECK(Model::from_bytes(model.to_bytes()).report().n_fallbacks == n_fallbacks);
}

TEST_CASE("a model that was moved from still predicts") {
  Model first = lfdm();
  const Model second = std::move(first);  // NOLINT(performance-move-const-arg)
  // NOLINTNEXTLINE(bugprone-use-after-move)
  CHECK(scores(first, features(1).x()) == scores(second, features(1).x()));
}

TEST_CASE("a zero weight removes a row, and with it a class") {
  const Data data = features(0, 91);
  Targets targets(data.labels);
  targets.labels.back() = 9;
  targets.weights.assign(91, 5);
  targets.weights.back() = 0;
  CHECK(fit_lfdm(data.x(), targets).weights() == lfdm().weights());
}

TEST_CASE("given classes set the order of LCDM's columns") {
  Data data = probabilities(0);
  for (Index at = 0; at < std::ssize(data.values); at += 3) {
    std::swap(data.values[at], data.values[at + 2]);
  }
  Targets targets(data.labels);
  targets.classes = {3, 2, 1};
  const Model model = fit_lcdm(data.x(), targets);
  CHECK(model.names().labels == targets.classes);
  CHECK(model.report().objective == doctest::Approx(lcdm().report().objective).epsilon(1e-7));
}

TEST_CASE("bad targets and options are refused") {
  const Data data = features(0);
  const auto fit_with = [&](void (*change)(Targets&, FitOptions&)) {
    Targets targets(data.labels);
    FitOptions options;
    change(targets, options);
    return fit_lfdm(data.x(), targets, options);
  };
#define CHECK_CHANGE_REFUSED(cause, ...)                                                          \
  CHECK_REFUSED(                                                                                  \
      fit_with([]([[maybe_unused]] Targets& t, [[maybe_unused]] FitOptions& o) { __VA_ARGS__; }), \
      cause)
  CHECK_CHANGE_REFUSED("89 labels", t.labels.pop_back());
  CHECK_CHANGE_REFUSED("0 labels", t.labels.clear());
  CHECK_CHANGE_REFUSED("two classes", t.labels.assign(90, 1));
  CHECK_CHANGE_REFUSED("one type", t.labels[4] = true);
  CHECK_CHANGE_REFUSED("not finite", t.labels.assign(90, NAN));
  CHECK_CHANGE_REFUSED("UTF-8", t.labels.assign(90, "caf\xE9"));
  CHECK_CHANGE_REFUSED("row 2 is not among", t.classes = {1, 2});
  CHECK_CHANGE_REFUSED("double, but the labels are of type int64_t", t.classes = {1.0, 2.0, 3.0});
  CHECK_CHANGE_REFUSED("repeated", t.classes = {1, 2, 3, 1});
  CHECK_CHANGE_REFUSED("sample_weight", t.weights = {1, 1});
  CHECK_CHANGE_REFUSED("nu", o.nu = 0);
  CHECK_CHANGE_REFUSED("nu", o.nu = NAN);
  CHECK_CHANGE_REFUSED("max_deviation", o.max_deviation = NAN);
  CHECK_CHANGE_REFUSED("tol", o.tolerance = NAN);
  CHECK_CHANGE_REFUSED("shrinkage", o.density.shrinkage = NAN);
  CHECK_CHANGE_REFUSED("sample_weight", t.weights.assign(90, NAN));
  CHECK_CHANGE_REFUSED("link", o.link = Link{2});
  CHECK_CHANGE_REFUSED("kernel", o.density.kernel = Kernel{4});
  CHECK_CHANGE_REFUSED("bandwidth", o.density.bandwidth = Bandwidth{5});
  CHECK_CHANGE_REFUSED("bandwidth", o.density.bandwidth = Bandwidth::given);
  CHECK_CHANGE_REFUSED("class_weight", o.class_weights = {1});
  CHECK_CHANGE_REFUSED("1 names for 8", o.source_names = {"a"});
  CHECK_CHANGE_REFUSED("column 2 is in no view", o.views = {{"a", {0, 1}}});
  CHECK_CHANGE_REFUSED("but has 8", o.views = {{"a", {8}}});
  CHECK_REFUSED(fit_lfdm(data.x(), data.labels, {}, {0, 1, {}}), "n_threads");
  CHECK_REFUSED(fit_lfdm(data.x(), data.labels, {}, {1, NAN, {}}), "max_time");
}

TEST_CASE("bad matrices are refused") {
  const Model model = lfdm();
  Data data = features(0);
  CHECK_REFUSED(model.predict(row_major(data.values.data(), 1, 7)), "7 columns");
  CHECK_REFUSED(model.predict(row_major(data.values.data(), -1, 8)), "-1 rows");
  CHECK_REFUSED(model.predict(row_major<float>(nullptr, 1, 8)), "no values");
  CHECK(model.predict(row_major<float>(nullptr, 0, 8)).empty());
  CHECK_REFUSED(fit_lfdm(row_major<float>(nullptr, 0, 8), std::vector<int>{}), "no rows");
  CHECK_REFUSED(model.predict(csr<float, int>(nullptr, nullptr, nullptr, 1, 8)), "no starts");
  CHECK_REFUSED(model.scores(data.x(), nullptr), "null");
  CHECK_REFUSED(model.best_label(nullptr), "null");

  Compact sparse(data, Compressed::rows);
  sparse.indices[2] = sparse.indices[0];
  CHECK_REFUSED(model.predict(sparse.x()), "twice in row 0");
  CHECK_REFUSED(fit_lfdm(sparse.x(), data.labels), "twice in row 0");
  sparse.indices[2] = 8;
  CHECK_REFUSED(model.predict(sparse.x()), "index 8");
  const std::vector<std::int32_t> far{900'000, 3, 70'000, 900'000};
  const std::vector<std::int32_t> starts{0, 4, 4};
  const MatrixView wide = csr(data.values.data(), far.data(), starts.data(), 2, 1'000'000);
  CHECK_REFUSED(fit_lfdm(wide, std::vector{0, 1}), "twice in row 0");

  data.values[8] = INFINITY;
  CHECK_REFUSED(model.predict(data.x()), "infinity in row 1, column 0");
  CHECK_REFUSED(fit_lfdm(data.x(), data.labels), "infinity in row 1, column 0");
}

TEST_CASE("LCDM takes probabilities or NaN, and nothing else") {
  const Model model = lcdm();
  Data data = probabilities(0);
  std::fill_n(&data.values[27], 3, 1.0 / 3);
  const std::vector<double> with_prior = scores(model, data.x());
  data.values[27] = NAN;
  CHECK(scores(model, data.x()) == with_prior);
  for (const auto& wrong :
       std::vector<std::vector<double>>{{2, -1, 0}, {0.3, 0.3, 0.3}, {NAN, 5, 0}}) {
    std::ranges::copy(wrong, &data.values[27]);
    CHECK_REFUSED(model.predict(data.x()), "row 1 of source 1");
    CHECK_REFUSED(fit_lcdm(data.x(), data.labels), "softmax");
    CHECK_REFUSED(assemble_lp(data.x(), data.labels, 0.5), "softmax");
  }
}

TEST_CASE("a fit can be cancelled in any stage, or run out of time") {
  const Data data = features(0, 150, 60);
  std::set<std::string> stages;
  Control control;
  control.progress = [&](std::string_view stage, double done) {
    stages.emplace(stage);
    return 0 <= done && done <= 1;
  };
  CHECK(fit_lfdm(data.x(), data.labels, {}, control).report().converged);
  CHECK(stages.contains("posteriors"));
  CHECK(stages.contains("refine"));
  for (const std::string& last : stages) {
    control.progress = [&](std::string_view stage, double) { return stage != last; };
    CHECK_THROWS_AS(static_cast<void>(fit_lfdm(data.x(), data.labels, {}, control)), Cancelled);
  }
  const Report hurried = fit_lfdm(data.x(), data.labels, {}, {1, 0, {}}).report();
  CHECK(!hurried.converged);
  CHECK(hurried.lower_bound < hurried.objective);
}

TEST_CASE("what the callback throws is passed on, and it can cancel a prediction") {
  const Data data = features(0);
  Control control;
  control.n_threads = 2;
  control.progress = [](std::string_view, double) -> bool { throw std::range_error("mine"); };
  CHECK_THROWS_AS(static_cast<void>(fit_lfdm(data.x(), data.labels, {}, control)),
                  std::range_error);
  const Model model = lfdm();
  control.progress = [](std::string_view stage, double) { return stage != "predict"; };
  CHECK_THROWS_AS(scores(model, data.x(), control), Cancelled);
  CHECK_THROWS_AS(scores(model, Compact(data, Compressed::rows).x(), control), Cancelled);
}

TEST_CASE("a child of a fork fits on threads as its parent did") {
  const Data data = features(0, 150, 60);
  Control control;
  control.n_threads = std::numeric_limits<int>::max();
  const auto fit = [&] { return fit_lfdm(data.x(), data.labels, {}, control).weights(); };
  const std::vector<double> expected = fit();
  CHECK(holds_after_fork([&] { return fit() == expected; }));
}

TEST_CASE("a fork while another thread starts or ends a fit leaves no lock held") {
  const auto guard = [] {
    const SerialBlas serial;
    return true;
  };
  std::atomic<bool> running = false;
  std::atomic<bool> stop = false;
  std::thread other([&] {
    while (!stop) running = guard();
  });
  while (!running) std::this_thread::yield();
  bool held = true;
  for (int i = 0; i < 10 && held; ++i) held = holds_after_fork(guard);
  stop = true;
  other.join();
  CHECK(held);
}

TEST_CASE("threads change no result, within a call or between calls") {
  const Data data = features(0, 300, 120);
  const Model model = fit_lfdm(data.x(), data.labels);
  const std::vector<double> expected = scores(model, data.x());
  std::vector<std::thread> threads;
  threads.reserve(3);
  for (int n = 1; n <= 3; ++n) {
    threads.emplace_back([&, n] {
      Control control;
      control.n_threads = n;
      CHECK(scores(model, data.x(), control) == expected);
      CHECK(fit_lfdm(data.x(), data.labels, {}, control).weights() == model.weights());
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_CASE("OpenBLAS has one thread during a fit, and its own number afterwards" *
          doctest::skip(dlsym(RTLD_DEFAULT, "openblas_get_num_threads") == nullptr)) {
  auto* get = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "openblas_get_num_threads"));
  reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "openblas_set_num_threads"))(2);
  const int before = get();
  const Data data = features(0);
  Control control;
  control.progress = [&](std::string_view, double) { return get() == 1; };
  CHECK_NOTHROW(static_cast<void>(fit_lfdm(data.x(), data.labels, {}, control)));
  CHECK(get() == before);
}

}  // namespace lindep::toy
