// The rules that lindep/names.hpp states.
#pragma once

#include <functional>
#include <string_view>

#include "base/support.hpp"
#include "lindep/names.hpp"

namespace lindep {

bool is_utf8(std::string_view text);

/// Throws unless the label is finite or UTF-8, and of the type of `first`.
void check_label(const Label& label, const Label& first);

/// Also throws if a label is repeated.
void check_labels(const std::vector<Label>& labels);

/// Throws unless the columns exist, and their levels are UTF-8 and strictly ascending.
void check_levels(const Levels& levels, Index n_columns);

/// `is_read` tells the columns that views must cover. It is null for LCDM, which has no views.
void check_names(const Names& names, Index n_classes, Index n_sources,
                 const std::function<bool(Index)>& is_read);

}  // namespace lindep
