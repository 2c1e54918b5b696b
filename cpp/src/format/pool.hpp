// The format of the pool of kernel members.
#pragma once

#include "format/densities.hpp"
#include "sources/kernel/pool.hpp"

namespace lindep::format {

void write(Writer& out, const Pool& pool);
std::shared_ptr<const Pool> read_pool(Reader& in, Size size);

/// A pool alone, in an envelope.
std::string encode(const Pool& pool);
std::shared_ptr<const Pool> decode_pool(std::string_view bytes);

}  // namespace lindep::format
