// What a model's classes and inputs are called, and which of the inputs it reads.
#pragma once

#include <string_view>

#include "base/support.hpp"
#include "lindep/names.hpp"

namespace lindep {

/// Columns in any order, as runs of consecutive ones, so that millions take a few bytes.
struct Runs {
  struct Run {
    std::int32_t first, length;
  };

  static Runs of(Positions columns);
  [[nodiscard]] Indices columns() const;
  [[nodiscard]] Index size() const;

  std::vector<Run> runs;
};

struct NamedView {
  std::string name;
  Runs columns;
};

struct Layout {
  Index n_inputs = 0;  ///< The columns of a whole row.
  Indices columns;  ///< Those that the sources read, ascending. They know them by their positions.
  Names names;      ///< Without its views, which come next.
  std::vector<NamedView> named_views{};

  /// With every column read, and the classes' numbers for labels.
  static Layout unnamed(Index n_inputs, Index n_classes);

  [[nodiscard]] Index n_views() const { return std::max<Index>(ssize(named_views), 1); }

  /// Each view's positions in `columns`. Without views, there is one of them all.
  [[nodiscard]] std::vector<Indices> views() const;

  /// Likewise, but each column is only in the first view that has it.
  [[nodiscard]] std::vector<Indices> disjoint_views() const;

  [[nodiscard]] std::string view_name(Index view) const {
    return view < ssize(named_views) ? named_views[view].name : message("view_", view);
  }

  /// The ascending inputs that are in a view.
  [[nodiscard]] Runs columns_in_views() const;

  /// Throws unless the rules of lindep/names.hpp hold.
  void check(Index n_classes) const;
};

bool is_utf8(std::string_view text);

/// Throws unless the label is finite or UTF-8, and of the type of `first`.
void check_label(const Label& label, const Label& first);

/// Also throws if a label is repeated.
void check_labels(const std::vector<Label>& labels);

}  // namespace lindep
