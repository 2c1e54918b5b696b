#include "model/file/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>

#include "base/memory.hpp"
#include "model/file/envelope.hpp"

namespace lindep::format {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

void check_call(bool succeeded, const char* what, const fs::path& path) {
  if (!succeeded) throw fs::filesystem_error(what, path, {errno, std::generic_category()});
}

// A device or a pipe must not be replaced, and has no size to check.
fs::file_status regular_or_absent(const fs::path& path) {
  require(path.native().find('\0') == std::string::npos, "the path contains a null character");
  const fs::file_status status = fs::status(path);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    const auto cause =
        fs::is_directory(status) ? std::errc::is_a_directory : std::errc::not_supported;
    throw fs::filesystem_error("not a regular file", path, std::make_error_code(cause));
  }
  return status;
}

// Only root may give a file away, but others may still keep its group if they are in it.
bool copy_owner(const fs::path& from, int to) {
  struct stat old{};
  return stat(from.c_str(), &old) == 0 && (fchown(to, old.st_uid, old.st_gid) == 0 ||
                                           fchown(to, static_cast<uid_t>(-1), old.st_gid) == 0);
}

// Makes a rename outlast a power cut. Some file systems cannot, and the file is in place by then,
// so a failure is no error.
void sync_folder(const fs::path& folder) {
  const int descriptor = open((folder / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

}  // namespace

std::string read_file(const fs::path& path) {
  constexpr const char* kFailure = "cannot read the model";
  regular_or_absent(path);
  const File file(std::fopen(path.c_str(), "rbe"));
  check_call(file && std::fseek(file.get(), 0, SEEK_END) == 0, kFailure, path);
  const auto size = static_cast<std::size_t>(std::ftell(file.get()));
  const auto first = [&](std::size_t n) {
    check_call(std::fseek(file.get(), 0, SEEK_SET) == 0, kFailure, path);
    std::string bytes(n, '\0');
    bytes.resize(std::fread(bytes.data(), 1, n, file.get()));
    check_call(std::ferror(file.get()) == 0, kFailure, path);
    return bytes;
  };
  check_header(first(kHeaderSize), size);
  require_memory(2 * static_cast<double>(size), "Loading the model", "Free some memory first.");
  return first(size);
}

void replace_file(const fs::path& path, std::string_view bytes) {
  constexpr const char* kFailure = "cannot save the model";
  const fs::file_status old = regular_or_absent(path);
  fs::path target = path;
  while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
  std::random_device random;
  const fs::path draft = target.parent_path() / message(".lindep-", random(), random());
  File file(std::fopen(draft.c_str(), "wbxe"));
  check_call(file != nullptr, kFailure, path);
  try {
    if (fs::exists(old)) {
      copy_owner(target, fileno(file.get()));
      fs::permissions(draft, old.permissions());
    }
    check_call(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                   std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
                   std::fclose(file.release()) == 0 &&
                   std::rename(draft.c_str(), target.c_str()) == 0,
               kFailure, path);
  } catch (...) {
    std::remove(draft.c_str());
    throw;
  }
  sync_folder(target.parent_path());
}

}  // namespace lindep::format
