// Finding an item by its name.
#pragma once

#include "base/support.hpp"

namespace lindep {

/// Throws unless exactly one of the names is this one. `what` is what they name, such as "column".
std::int32_t find_name(std::span<const std::string> names, std::string_view name,
                       std::string_view what);

}  // namespace lindep
