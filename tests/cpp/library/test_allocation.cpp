#include <cstdlib>
#include <new>

#include "toy.hpp"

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

std::size_t bytes_to_predict(const Model& model, const MatrixView& row) {
  std::vector<double> out(model.n_classes());
  allocated = 0;
  model.scores(row, out.data());
  model.probabilities(row, out.data());
  static_cast<void>(model.best_label(out.data()));
  return allocated;
}

}  // namespace

TEST_CASE("predicting a row allocates nothing") {
  Data row = features(1, 1);
  row.values[1] = 0.5;  // A count that was never seen takes the formula.
  for (const bool exact : {false, true}) {
    FitOptions options;
    options.density.exact = exact;
    options.link = exact ? Link::log : Link::linear;
    allocated = 0;
    const Model model = lfdm(options);
    CHECK(allocated > 0);
    CHECK(bytes_to_predict(model, row.x()) == 0);
    CHECK(bytes_to_predict(model, Compact(row, Compressed::rows).x()) == 0);
    CHECK(bytes_to_predict(lcdm(options), probabilities(1, 1).x()) == 0);
  }
}

}  // namespace lindep::toy
