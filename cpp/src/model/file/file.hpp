// A model file's bytes, to disk and back. Failures of the system throw filesystem_error.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace lindep::format {

/// Checks the header against the file's size before it reads the rest.
std::string read_file(const std::filesystem::path& path);

/// Writes a neighbour and renames it, so that the path always holds one whole file. A symbolic link
/// is followed, and an old file's permissions are kept.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace lindep::format
