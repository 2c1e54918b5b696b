// The rules for a model's names.
#pragma once

#include "lindep/names.hpp"
#include "model/fusion.hpp"

namespace lindep {

bool is_utf8(std::string_view text);

/// Throws unless the names suit the fusion, as lindep/names.hpp says.
void check_names(const Names& names, const Fusion& fusion);

}  // namespace lindep
