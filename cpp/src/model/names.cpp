#include "model/names.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <set>

namespace lindep {
namespace {

void check_labels(const std::vector<Label>& labels, Index n_classes) {
  if (labels.empty()) return;
  require(ssize(labels) == n_classes, "there are ", labels.size(), " labels for ", n_classes,
          " classes");
  for (const Label& label : labels) {
    require(label.index() == labels.front().index(), "the labels must all be of one type");
    const auto* number = std::get_if<double>(&label);
    require(number == nullptr || std::isfinite(*number), "a label is not finite");
    const auto* text = std::get_if<std::string>(&label);
    require(text == nullptr || is_utf8(*text), "a label is not UTF-8");
  }
  require(std::set(labels.begin(), labels.end()).size() == labels.size(), "a label is repeated");
}

void check_views(const std::vector<View>& views, const Indices& places) {
  std::set<std::string_view> seen;
  std::vector<const View*> last_view(places.size());
  for (const View& view : views) {
    require(is_utf8(view.name), "a view's name is not UTF-8");
    require(seen.insert(view.name).second, "two views are named '", view.name, "'");
    require(!view.columns.empty(), "view '", view.name, "' has no columns");
    for (const Index k : view.columns) {
      require(0 <= k && k < ssize(places) && last_view[k] != &view, "view '", view.name,
              "' must have distinct columns among the ", places.size(), ", but has ", k);
      last_view[k] = &view;
    }
  }
  for (Index k = 0; k < ssize(places); ++k) {
    require(last_view[k] != nullptr || places[k] < 0, "column ", k, " is in no view");
  }
}

}  // namespace

bool is_utf8(std::string_view text) {
  constexpr std::array<char32_t, 5> kLeast{0, 0, 0x80, 0x800, 0x10000};  // By length.
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text.front());
    const auto length = static_cast<unsigned>(std::countl_one(lead));
    if (length == 1 || length > 4 || length > text.size()) return false;
    char32_t code = lead & (0x7FU >> length);
    for (unsigned i = 1; i < length; ++i) {
      const auto next = static_cast<unsigned char>(text[i]);
      if (std::countl_one(next) != 1) return false;
      code = code * 64 + next % 64;
    }
    if (code < kLeast[length] || code > 0x10FFFF || (0xD800 <= code && code < 0xE000)) return false;
    text.remove_prefix(std::max(length, 1U));
  }
  return true;
}

void check_names(const Names& names, const Fusion& fusion) {
  check_labels(names.labels, fusion.n_classes);
  require(names.sources.empty() || ssize(names.sources) == fusion.n_sources(), "there are ",
          names.sources.size(), " names for ", fusion.n_sources(), " sources");
  require(std::ranges::all_of(names.sources, is_utf8), "a source's name is not UTF-8");
  if (names.views.empty()) return;
  require(fusion.densities != nullptr, "only LFDM has views");
  check_views(names.views, fusion.densities->places);
}

}  // namespace lindep
