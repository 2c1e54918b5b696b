#include "model/layout.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <set>

#include "base/memory.hpp"

namespace lindep {
namespace {

void check_views(const Layout& layout) {
  std::set<std::string> seen;
  for (auto [name, columns] : layout.named_views) {
    require(is_utf8(name), "a view's name is not UTF-8");
    require(seen.insert(name).second, "two views are named '", name, "'");
    require(!columns.runs.empty(), "view '", name, "' has no columns");
    std::ranges::sort(columns.runs, {}, &Runs::Run::first);
    for (Index free = 0; const auto [first, length] : columns.runs) {
      const Index end = Index{first} + length;
      require(first >= free && end <= layout.n_inputs, "view '", name,
              "' must have distinct columns among the ", layout.n_inputs, ", but has ",
              first < free ? first : end - 1);
      free = end;
    }
  }
  std::vector<bool> is_in_view(layout.columns.size());
  for (const Indices& view : layout.views()) {
    for (const Index k : view) is_in_view[k] = true;
  }
  for (Index k = 0; k < ssize(is_in_view); ++k)
    require(is_in_view[k], "column ", layout.columns[k], " is in no view");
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

Runs Runs::of(Positions columns) {
  std::vector<Run> runs;
  for (const std::int32_t column : columns) {
    if (runs.empty() || column != Index{runs.back().first} + runs.back().length)
      runs.push_back({column, 0});
    ++runs.back().length;
  }
  return {std::move(runs)};
}

Index Runs::size() const {
  Index count = 0;
  for (const Run& run : runs) count += run.length;
  return count;
}

Indices Runs::columns() const {
  require_memory(16 * static_cast<double>(size()), message("Indexing ", size(), " features"),
                 "Use fewer.");
  Indices all(size());
  for (auto* next = all.data(); const auto [first, length] : runs) {
    std::iota(next, next + length, first);
    next += length;
  }
  return all;
}

Layout Layout::unnamed(Index n_inputs, Index n_classes) {
  Layout layout{n_inputs, up_to(n_inputs), {}};
  for (std::int64_t l = 0; l < n_classes; ++l) layout.names.labels.emplace_back(l);
  return layout;
}

std::vector<Indices> Layout::views() const {
  if (named_views.empty()) return {up_to(ssize(columns))};
  std::vector<Indices> all;
  for (const NamedView& view : named_views) {
    Indices& positions = all.emplace_back();
    for (const auto [first, length] : view.columns.runs) {
      auto k =
          static_cast<std::int32_t>(std::ranges::lower_bound(columns, first) - columns.begin());
      for (; k < ssize(columns) && columns[k] - first < length; ++k) positions.push_back(k);
    }
  }
  return all;
}

std::vector<Indices> Layout::disjoint_views() const {
  std::vector<Indices> all = views();
  std::vector<bool> is_taken(columns.size());
  for (Indices& view : all) {
    std::erase_if(view, [&](Index k) { return is_taken[k]; });
    for (const Index k : view) is_taken[k] = true;
  }
  return all;
}

Runs Layout::columns_in_views() const {
  if (named_views.empty()) return {{{0, static_cast<std::int32_t>(n_inputs)}}};
  std::vector<Runs::Run> all;
  for (const NamedView& view : named_views)
    all.insert(all.end(), view.columns.runs.begin(), view.columns.runs.end());
  std::ranges::sort(all, {}, &Runs::Run::first);
  Runs merged;
  for (Index done = 0; const auto [first, length] : all) {
    const Index begin = std::max<Index>(first, done);
    done = std::max(done, Index{first} + length);
    if (begin < done)
      merged.runs.push_back(
          {static_cast<std::int32_t>(begin), static_cast<std::int32_t>(done - begin)});
  }
  return merged;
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
  if (!named_views.empty()) check_views(*this);
}

}  // namespace lindep
