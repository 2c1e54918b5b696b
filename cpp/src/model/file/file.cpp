#include "model/file/file.hpp"

#include <cerrno>
#include <fstream>
#include <random>

#include "base/memory.hpp"
#include "model/file/envelope.hpp"

namespace lindep::format {
namespace {

namespace fs = std::filesystem;

// A device or a pipe must not be replaced, and has no size to check.
void require_regular_or_absent(const fs::path& path) {
  require(path.native().find('\0') == std::string::npos, "the path contains a null character");
  const fs::file_status status = fs::status(path);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    const auto cause =
        fs::is_directory(status) ? std::errc::is_a_directory : std::errc::not_supported;
    throw fs::filesystem_error("not a regular file", path, std::make_error_code(cause));
  }
}

}  // namespace

std::string read_file(const fs::path& path) {
  require_regular_or_absent(path);
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const auto check = [&] {
    if (!file)
      throw fs::filesystem_error("cannot read the model", path, {errno, std::generic_category()});
  };
  check();
  const auto size = static_cast<std::uint64_t>(file.tellg());
  const auto first = [&](std::uint64_t n) {
    std::string bytes(static_cast<std::size_t>(std::min(n, size)), '\0');
    errno = EIO;  // In case the file has shrunk.
    file.seekg(0).read(bytes.data(), ssize(bytes));
    check();
    return bytes;
  };
  check_header(first(kHeaderSize), size);
  require_memory(2 * static_cast<double>(size), "Loading the model", "Free some memory first.");
  return first(size);
}

void replace_file(const fs::path& path, std::string_view bytes) {
  require_regular_or_absent(path);
  std::random_device random;
  if (const auto error =
          platform::replace_file(path, message(".lindep-", random(), random()), bytes))
    throw fs::filesystem_error("cannot save the model", path, error);
}

}  // namespace lindep::format
