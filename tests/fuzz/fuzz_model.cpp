// libFuzzer's target. The input is a model file; its header and checksum are mended, so that the
// mutations reach the parser. It is loaded through the C interface. Whatever loads must tell its
// names, give finite scores, and save and load again.
#include <cmath>
#include <cstdlib>

#include "lindep/lindep.h"
#include "lindep/model.hpp"
#include "model/file/envelope.hpp"
#include "model/layout.hpp"

namespace lindep {
namespace {

void insist(bool condition) {
  if (!condition) std::abort();
}

// Input may be refused, but nothing else may go wrong.
bool accepts(LindepStatus status) {
  insist(status == LINDEP_OK || status == LINDEP_INVALID);
  return status == LINDEP_OK;
}

Index read_list(const LindepModel* model, int list) {
  std::int64_t count = 0;
  const char* name = nullptr;
  insist(accepts(lindep_count(model, list, &count)) &&
         accepts(lindep_name(model, list, count - 1, &name)) && is_utf8(name));
  return count;
}

void exercise(const LindepModel* model) {
  const Index width = read_list(model, LINDEP_INPUTS);
  Vector out(read_list(model, LINDEP_CLASSES));
  Vector terms(read_list(model, LINDEP_VIEWS) * ssize(out));
  LindepColumn column{};
  insist(accepts(lindep_describe(model, 0, &column)));
  accepts(lindep_to_number(model, 0, "1", out.data()));

  LindepScratch* scratch = nullptr;
  accepts(lindep_new_scratch(model, &scratch));
  const auto check = [&](const LindepRows& row) {
    // Not every kind of source takes every value.
    if (!accepts(lindep_scores(model, row, out.data(), scratch))) return;
    insist(std::ranges::all_of(out, [](double score) { return std::isfinite(score); }));
    insist(accepts(lindep_probabilities(model, row, out.data(), nullptr)));
    insist(std::ranges::all_of(out, [](double p) { return 0 <= p && p <= 1; }));
  };
  const double prior = 1 / static_cast<double>(out.size());
  for (const double value : Vector{prior, 0, 1, 0.37, -2.5, 1e-310, 1e308, -1e200, NAN}) {
    const Vector cells(width, value);
    const LindepRows dense{1, width, cells.data(), LINDEP_DOUBLE, 0, nullptr, nullptr};
    const Indices starts{0, 1};
    check(dense);
    check({1, width, &value, LINDEP_DOUBLE, LINDEP_INT32, starts.data(), starts.data()});
    if (value == prior) accepts(lindep_contributions(model, dense, terms.data()));
  }
  lindep_free_scratch(scratch);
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
  LindepModel* model = nullptr;
  if (!accepts(lindep_from_bytes(sealed.data(), sealed.size(), &model))) return;
  exercise(model);
  lindep_free(model);
  const std::string saved = Model::from_bytes(sealed).to_bytes();
  insist(Model::from_bytes(saved).to_bytes() == saved);
}

}  // namespace
}  // namespace lindep

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lindep::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
