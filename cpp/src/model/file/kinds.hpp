// The reader of each kind of source.
#pragma once

#include "lindep/options.hpp"
#include "model/sources.hpp"

namespace lindep::format {

using SourceReader = std::shared_ptr<const Sources> (*)(Reader& in, Size size, Link link);

/// Null if the tag is not that of a kind of source.
SourceReader reader_of(std::string_view tag);

}  // namespace lindep::format
