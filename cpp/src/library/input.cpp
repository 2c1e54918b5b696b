#include "library/input.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <map>

#include "base/matrix.hpp"
#include "base/memory.hpp"
#include "model/layout.hpp"

namespace lindep {
namespace {

// Marks the indices in a bitmap on the stack, a window of them at a time.
template <class Integer>
bool has_repeats(std::span<const Integer> indices) {
  if (std::ranges::adjacent_find(indices, std::greater_equal()) == indices.end()) return false;
  if (std::array<std::int32_t, 2048> sorted; indices.size() <= sorted.size()) {  // Or sorts them.
    const auto end = std::transform(indices.begin(), indices.end(), sorted.begin(),
                                    [](Integer index) { return static_cast<std::int32_t>(index); });
    std::sort(sorted.begin(), end);
    return std::adjacent_find(sorted.begin(), end) != end;
  }
  constexpr Index kWindow = 32'768;
  constexpr Index kNone = std::numeric_limits<Index>::max();
  for (Index first = 0; first != kNone;) {
    std::bitset<kWindow> seen;
    Index next = kNone;
    for (const Index index : indices) {
      if (index >= first + kWindow) {
        next = std::min(next, index);
      } else if (index >= first) {
        if (seen[index - first]) return true;
        seen[index - first] = true;
      }
    }
    first = next;
  }
  return false;
}

std::string_view type_name(const Label& label) {
  constexpr std::array<std::string_view, std::variant_size_v<Label>> kNames{
      "int64_t", "uint64_t", "double", "bool", "string"};
  return kNames[label.index()];
}

}  // namespace

Encoded encode_targets(const Targets& targets, Index n_rows) {
  Samples::check_sizes(n_rows, ssize(targets.labels), ssize(targets.weights));
  const auto removed = [&](Index i) { return !targets.weights.empty() && targets.weights[i] == 0; };
  std::map<Label, std::int32_t> position;
  for (Index i = 0; i < ssize(targets.labels); ++i) {
    check_label(targets.labels[i], targets.labels.front());
    if (!removed(i)) position.try_emplace(targets.labels[i]);
  }
  require(position.size() >= 2, "at least two classes are needed among the rows with weight, but ",
          "there are ", position.size());
  std::vector<Label> classes = targets.classes;
  if (classes.empty()) {
    for (const auto& entry : position) classes.push_back(entry.first);
  }
  check_labels(classes);
  require(classes.front().index() == targets.labels.front().index(), "the classes are of type ",
          type_name(classes.front()), ", but the labels are of type ",
          type_name(targets.labels.front()));
  position.clear();
  for (std::int32_t l = 0; l < ssize(classes); ++l) position[classes[l]] = l;

  Indices labels(targets.labels.size());
  for (Index i = 0; i < ssize(labels); ++i) {
    if (removed(i)) continue;
    const auto found = position.find(targets.labels[i]);
    require(found != position.end(), "the label of row ", i, " is not among the classes");
    labels[i] = found->second;
  }
  Samples samples(n_rows, labels, ssize(classes), targets.weights);
  return {std::move(classes), std::move(samples)};
}

void check_features(const MatrixView& x) {
  validate_structure(x);
  const auto check = [&]<class Storage>(const Storage& storage) {
    if constexpr (!kIsDense<Storage>) {
      const bool by_rows = storage.by == Compressed::rows;
      for (Index line = 0; line < (by_rows ? x.rows : x.columns); ++line) {
        const std::span indices(storage.indices + storage.starts[line],
                                storage.indices + storage.starts[line + 1]);
        require(!has_repeats(indices), "sparse X stores an entry twice in ",
                by_rows ? "row " : "column ", line);
      }
    }
  };
  std::visit(check, x.storage);
}

Indices categorical_columns(const DensityOptions& options, const MatrixView& x) {
  for (const Index column : options.categorical)
    require(0 <= column && column < x.columns, "categorical names column ", column, ", but X has ",
            x.columns);
  return {options.categorical.begin(), options.categorical.end()};
}

Vector new_output(const MatrixView& x, Index per_row) {
  validate_structure(x);
  const auto row_bytes = static_cast<double>(per_row * sizeof(double));
  require_memory(static_cast<double>(x.rows) * row_bytes, "The result",
                 "Pass fewer rows at a time.");
  return Vector(x.rows * per_row);
}

}  // namespace lindep
