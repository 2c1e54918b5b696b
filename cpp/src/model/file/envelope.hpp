// What surrounds the content: a signature, the version and the length before, a checksum after.
#pragma once

#include "model/file/bytes.hpp"

namespace lindep::format {

/// The last two are only in pickles, before version 3.
enum class Content : std::uint8_t { model = 1, densities = 2, pool = 3 };

constexpr std::size_t kHeaderSize = 24;

/// A writer that has left room for the header.
inline Writer new_envelope() { return {std::string(kHeaderSize, '\0')}; }

/// Fills in the header, and appends the checksum.
std::string seal(Writer writer, Content content = Content::model, std::uint32_t version = kVersion);

/// Throws unless `start` opens a file of this size, in a version that can be read.
void check_header(std::string_view start, std::uint64_t size);

/// Checks the header and the checksum, and returns a reader of what lies between.
std::pair<Content, Reader> unseal(std::string_view bytes);

}  // namespace lindep::format
