// All that differs between operating systems. posix.cpp and windows.cpp each implement it, and the
// build takes one of them.
#pragma once

#include <filesystem>
#include <string_view>

namespace lindep::platform {

/// How much more memory this process can have, by the machine's limit and by any of its own.
double available_bytes();

/// Aligned to a cache line, and on huge pages where the system has them. Null if there is no room.
void* allocate(std::size_t bytes);
void release(void* data);

/// Writes a new file of the name `draft` beside the one that `path` leads to, gives it any old
/// one's permissions, flushes it to disk and renames it. A failure leaves no draft.
std::error_code replace_file(const std::filesystem::path& path, const std::filesystem::path& draft,
                             std::string_view bytes);

}  // namespace lindep::platform
