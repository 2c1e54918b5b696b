#include <cstdlib>
#include <new>

#include "specimens.hpp"

namespace {
thread_local std::size_t allocated = 0;  // In bytes.
}  // namespace

// Not inlined, or the compiler would see malloc paired with delete.
[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  allocated += size + 1;
  return std::malloc(size + 1);
}
[[gnu::noinline]] void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

namespace lindep::toy {
namespace {

// Of the row's scores, probabilities, label and any likelihood ratio.
std::size_t bytes_to_predict(const Model& model, const MatrixView& row, const Control& control) {
  std::vector<double> out(model.n_classes());
  std::int32_t label = 0;
  allocated = 0;
  model.scores(row, out.data(), control);
  model.probabilities(row, out.data(), control);
  static_cast<void>(model.best_label(out.data()));
  model.label_positions(row, &label, control);
  if (model.n_classes() == 2) model.log_likelihood_ratios(row, out.data(), control);
  return allocated;
}

void check_rows(const Specimen& specimen, const Control& control) {
  const auto& [name, model, data, reads_features] = specimen;
  const std::vector<double> batch = scores(model, data.x());
  for (Index i = 0; i < 4; ++i) {
    const auto cells = data.values.begin() + i * data.columns;
    Data row{{cells, cells + data.columns}, {0}, data.columns};
    const auto expected = batch.begin() + i * model.n_classes();
    CHECK(scores(model, row.x(), control) == std::vector(expected, expected + model.n_classes()));
    if (reads_features) row.values[1] = 0.5;  // A count that was never seen takes the formula.
    CHECK(bytes_to_predict(model, row.x(), control) == 0);
    if (reads_features)
      CHECK(bytes_to_predict(model, Compact(row, Compressed::rows).x(), control) == 0);
  }
}

}  // namespace

TEST_CASE("a lone row allocates nothing, and gets the bits that it has in a batch") {
  for (const Specimen& specimen : specimens()) {
    INFO(specimen.name);
    Scratch scratch(specimen.model);
    Control control;
    control.scratch = &scratch;
    check_rows(specimen, control);
    if (!specimen.name.starts_with("pool")) check_rows(specimen, {});
  }
}

TEST_CASE("a row's set and novelty allocate nothing, with or without gaps") {
  for (const Specimen& specimen : specimens()) {
    const auto& [name, model, data, reads_features] = specimen;
    if (!name.starts_with("pool")) continue;
    INFO(specimen.name);
    Scratch scratch(model);
    Control control;
    control.scratch = &scratch;
    Data row{{data.values.begin(), data.values.begin() + data.columns}, {0}, data.columns};
    for (const Index n_gaps : {0, 2}) {
      std::fill_n(row.values.begin(), n_gaps, NAN);
      std::vector<std::uint8_t> set(model.n_classes(), 1);
      double novelty = NAN;
      allocated = 0;
      model.prediction_sets(row.x(), 0.98, set.data(), control);
      model.novelty(row.x(), &novelty, control);
      CHECK(allocated == 0);
      CHECK(set[1] + set[2] == 0);  // The row is clearly of the first class.
      CHECK(novelty <= 1);
    }
  }
}

TEST_CASE("scratch space serves a model that the stack is too small for") {
  const Data data = features(0, 12, 12'000);
  FitOptions options;
  options.max_features = kAllFeatures;
  const Model model = fit_views(data.x(), data.labels, options);
  Scratch scratch(model);
  Control control;
  control.scratch = &scratch;
  CHECK(bytes_to_predict(model, data.row(0), {}) > 0);
  CHECK(bytes_to_predict(model, data.row(0), control) == 0);
}

}  // namespace lindep::toy
