// libFuzzer's target. The input is a model file; its header and checksum are mended, so that the
// mutations reach the parser. Whatever then loads must give finite scores, and save and load again.
#include <cmath>
#include <cstdlib>

#include "format/densities.hpp"
#include "format/envelope.hpp"
#include "format/pool.hpp"
#include "lindep/model.hpp"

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

template <class Load>
auto unless_refused(const Load& load, std::string_view bytes)
    -> std::optional<decltype(load(bytes))> {
  try {
    return load(bytes);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

void fuzz(std::string_view file) {
  if (file.size() < format::kHeaderSize + 4) {
    unless_refused(Model::from_bytes, file);
    return;
  }
  const format::Writer content{std::string(file.substr(0, file.size() - 4))};
  const auto sealed = [&](format::Content kind) {
    return seal(content, kind, file[8] == 1 ? 1 : format::kVersion);
  };
  if (file[12] == static_cast<char>(format::Content::densities)) {
    unless_refused(format::decode_densities, sealed(format::Content::densities));
  } else if (file[12] == static_cast<char>(format::Content::pool)) {
    unless_refused(format::decode_pool, sealed(format::Content::pool));
  } else if (const auto model = unless_refused(Model::from_bytes, sealed(format::Content::model))) {
    exercise(*model);
  }
}

}  // namespace
}  // namespace lindep

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lindep::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
