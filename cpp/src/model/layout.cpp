#include "model/layout.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <set>

namespace lindep {
namespace {

void check_views(const std::vector<View>& views, Index n_columns, Positions read) {
  std::set<std::string_view> seen;
  std::vector<const View*> last_view(n_columns);
  for (const View& view : views) {
    require(is_utf8(view.name), "a view's name is not UTF-8");
    require(seen.insert(view.name).second, "two views are named '", view.name, "'");
    require(!view.columns.empty(), "view '", view.name, "' has no columns");
    for (const Index k : view.columns) {
      require(0 <= k && k < n_columns && last_view[k] != &view, "view '", view.name,
              "' must have distinct columns among the ", n_columns, ", but has ", k);
      last_view[k] = &view;
    }
  }
  for (const Index k : read) require(last_view[k] != nullptr, "column ", k, " is in no view");
}

void check_levels(const Levels& levels, Index n_columns) {
  for (const auto& [column, own] : levels) {
    require(0 <= column && column < n_columns, "there are levels for column ", column, " of ",
            n_columns);
    require(std::ranges::all_of(own, is_utf8), "a level of column ", column, " is not UTF-8");
    require(std::ranges::adjacent_find(own, std::greater_equal()) == own.end(),
            "the levels of column ", column, " are not strictly ascending");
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

std::string to_string(const Label& label) {
  const auto text = []<class Value>(const Value& value) -> std::string {
    if constexpr (std::is_same_v<Value, std::string>) {
      return value;
    } else if constexpr (std::is_same_v<Value, bool>) {
      return value ? "true" : "false";
    } else {
      std::array<char, 32> digits{};
      return {digits.data(), std::to_chars(digits.data(), &digits.back(), value).ptr};
    }
  };
  return std::visit(text, label);
}

void check_label(const Label& label, const Label& first) {
  require(label.index() == first.index(), "the labels must all be of one type");
  const auto* number = std::get_if<double>(&label);
  require(number == nullptr || std::isfinite(*number), "a label is not finite");
  const auto* text = std::get_if<std::string>(&label);
  require(text == nullptr || is_utf8(*text), "a label is not UTF-8");
}

void check_labels(const std::vector<Label>& labels) {
  for (const Label& label : labels) check_label(label, labels.front());
  require(std::set(labels.begin(), labels.end()).size() == labels.size(), "a class is repeated");
}

Layout Layout::unnamed(Index n_inputs, Index n_classes) {
  Layout layout{n_inputs, up_to(n_inputs), {}};
  for (std::int64_t l = 0; l < n_classes; ++l) layout.names.labels.emplace_back(l);
  return layout;
}

std::vector<Indices> Layout::views() const {
  if (names.views.empty()) return {up_to(ssize(columns))};
  std::vector<Indices> all;
  for (const View& view : names.views) {
    Indices& places = all.emplace_back(view.columns);
    if (ssize(columns) == n_inputs) continue;
    for (std::int32_t& place : places) place = place_of(place, columns);
    std::erase(places, -1);
  }
  return all;
}

Indices Layout::categorical() const {
  Indices places;
  for (const auto& entry : names.levels) places.push_back(place_of(entry.first, columns));
  std::erase(places, -1);
  return places;
}

void Layout::check(Index n_classes) const {
  require(ssize(names.labels) == n_classes, "there are ", names.labels.size(), " labels for ",
          n_classes, " classes");
  check_labels(names.labels);
  require(std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end() &&
              (columns.empty() || (columns.front() >= 0 && columns.back() < n_inputs)),
          "the columns that are read must ascend, among the ", n_inputs);
  require(names.inputs.empty() || ssize(names.inputs) == n_inputs, "there are ",
          names.inputs.size(), " names for ", n_inputs, " columns");
  require(std::ranges::all_of(names.inputs, is_utf8) && std::ranges::all_of(names.sources, is_utf8),
          "a source's name is not UTF-8");
  check_levels(names.levels, n_inputs);
  for (const auto& [column, time] : names.times)
    require(0 <= column && column < n_inputs && !names.levels.contains(column), "column ", column,
            " cannot hold times");
  if (!names.views.empty()) check_views(names.views, n_inputs, columns);
}

}  // namespace lindep
