// libFuzzer's target. The input is a model file; its header and checksum are mended, so that the
// mutations reach the parser. Whatever then loads must give finite scores, and save and load again.
#include <cmath>
#include <cstdlib>

#include "lindep/model.hpp"
#include "model/file/envelope.hpp"

namespace lindep {
namespace {

void exercise(const Model& model) {
  Vector out(model.n_classes());
  const auto check = [&](const MatrixView& row) {
    try {
      model.scores(row, out.data());
    } catch (const std::invalid_argument&) {  // Not every kind of source takes every value.
      return;
    }
    if (!std::ranges::all_of(out, [](double score) { return std::isfinite(score); })) std::abort();
    model.probabilities(row, out.data());
    if (!std::ranges::all_of(out, [](double p) { return 0 <= p && p <= 1; })) std::abort();
  };
  const double prior = 1 / static_cast<double>(model.n_classes());
  for (const double value : Vector{prior, 0, 1, 0.37, -2.5, 1e-310, 1e308, -1e200, NAN}) {
    check({1, model.n_inputs(), Dense<double>{&value, 0, 0}});
    const Indices starts{0, 1};
    check(csr(&value, starts.data(), starts.data(), 1, model.n_inputs()));
  }
  const std::string saved = model.to_bytes();
  if (Model::from_bytes(saved).to_bytes() != saved) std::abort();
}

// A model may state any number of inputs, and then takes memory in proportion.
bool has_many_inputs(std::string_view file) {
  const auto exceeds = [&](std::size_t at, std::size_t size) {
    std::uint64_t n = 0;
    if (at + size <= file.size()) std::memcpy(&n, &file[at], size);
    return n > 10'000;
  };
  for (auto at = file.find("inputs"); at != std::string_view::npos;
       at = file.find("inputs", at + 1)) {
    if (exceeds(at + 15, 8)) return true;
  }
  return file[12] == static_cast<char>(format::Content::pool) && exceeds(40, 4);
}

void fuzz(std::string_view file) {
  std::string sealed(file);
  if (file.size() >= format::kHeaderSize + 4) {
    if (has_many_inputs(file)) return;
    const auto content = static_cast<format::Content>(std::clamp<int>(file[12], 1, 3));
    sealed = format::seal({sealed.substr(0, file.size() - 4)}, content,
                          std::clamp<int>(file[8], 1, format::kVersion));
  }
  std::optional<Model> model;
  try {
    model = Model::from_bytes(sealed);
  } catch (const std::invalid_argument&) {
    return;
  }
  exercise(*model);
}

}  // namespace
}  // namespace lindep

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lindep::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
