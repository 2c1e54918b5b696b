#include "api/input.hpp"

#include <array>
#include <bitset>
#include <map>

#include "base/matrix.hpp"
#include "base/memory.hpp"
#include "model/names.hpp"
#include "model/tensor.hpp"

namespace lindep {
namespace {

constexpr double kSumTolerance = 1e-3;

// Marks the indices in a bitmap on the stack, a window of them at a time.
template <class Integer>
bool has_repeats(std::span<const Integer> indices) {
  if (std::ranges::adjacent_find(indices, std::greater_equal()) == indices.end()) return false;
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

Team team_for(const Control& control) {
  if (!control.progress) return Team(control.n_threads, control.max_time);
  return Team(control.n_threads, control.max_time, [&](std::string_view stage, double done) {
    if (!control.progress(stage, done)) throw Cancelled();
  });
}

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

void check_choices(const DensityOptions& options) {
  require(options.bandwidth <= Bandwidth::given, "bandwidth is not one of Bandwidth's values");
  require(options.kernel <= Kernel::triangle, "kernel is not one of Kernel's values");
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

void check_probabilities(const MatrixView& x, Index n_classes) {
  validate_tensor(x, n_classes);
  with_dense(x, [&](const auto& dense) {
    for (Index i = 0; i < x.rows; ++i) {
      for (Index first = 0; first < x.columns; first += n_classes) {
        double sum = 0;
        bool outside = false;
        for (Index k = first; k < first + n_classes; ++k) {
          const double value = dense.values[i * dense.row_stride + k * dense.column_stride];
          outside = outside || value < -kSumTolerance || value > 1 + kSumTolerance;
          sum += value;
        }
        require(!outside && (std::isnan(sum) || std::abs(sum - 1) <= kSumTolerance), "row ", i,
                " of source ", first / n_classes, " is not probabilities that sum to 1 over the ",
                n_classes, " classes. Pass logits through a softmax, give raw match scores to ",
                "fit_lfdm, mark a missing score with NaN, and list the classes in ",
                "Targets::classes if the labels lack one.");
      }
    }
  });
}

Vector new_output(const MatrixView& x, Index per_row, Index more_bytes) {
  validate_structure(x);
  const auto row_bytes = static_cast<double>(per_row * Index{sizeof(double)} + more_bytes);
  require_memory(static_cast<double>(x.rows) * row_bytes, "The result",
                 "Pass fewer rows at a time.");
  return Vector(x.rows * per_row);
}

}  // namespace lindep
