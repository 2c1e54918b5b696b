#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "platform/cgroup.hpp"
#include "platform/platform.hpp"

namespace lindep::platform {
namespace {

namespace fs = std::filesystem;

// Only root may give a file away, but others may still keep its group if they are in it.
bool copy_owner(const struct stat& old, int to) {
  return fchown(to, old.st_uid, old.st_gid) == 0 ||
         fchown(to, static_cast<uid_t>(-1), old.st_gid) == 0;
}

bool copy_permissions(const fs::path& from, int to) {
  struct stat old{};
  if (stat(from.c_str(), &old) != 0) return true;
  copy_owner(old, to);
  return fchmod(to, old.st_mode & 07777U) == 0;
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

double available_bytes() {
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  double mapped = 0;
  double resident = 0;
  double of_files = 0;  // The kernel takes those pages back when it needs them.
  std::ifstream("/proc/self/statm") >> mapped >> resident >> of_files;

  const double limit =
      std::min(page * static_cast<double>(sysconf(_SC_PHYS_PAGES)), cgroup_limits().bytes);
  double available = limit - page * (resident - of_files);
  if (rlimit cap{}; getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY) {
    available = std::min(available, static_cast<double>(cap.rlim_cur) - page * mapped);
  }
  return std::max(available, 0.0);
}

void* allocate(std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} * 1024 * 1024;
  const std::size_t alignment = bytes >= kHugePage / 2 ? kHugePage : 64;
  const std::size_t size = (bytes / alignment + 1) * alignment;
  void* data = size > bytes ? std::aligned_alloc(alignment, size) : nullptr;
#ifdef MADV_HUGEPAGE
  if (data != nullptr && alignment == kHugePage) madvise(data, size, MADV_HUGEPAGE);
#endif
  return data;
}

void release(void* data) { std::free(data); }

std::error_code replace_file(const fs::path& path, const fs::path& draft, std::string_view bytes) {
  fs::path target = path;
  while (fs::is_symlink(target)) target = target.parent_path() / fs::read_symlink(target);
  const fs::path beside = target.parent_path() / draft;
  std::error_code error;
  const auto check = [&](bool succeeded) {
    if (!succeeded && !error) error = {errno, std::generic_category()};
  };
  std::FILE* file = std::fopen(beside.c_str(), "wbxe");
  check(file != nullptr);
  if (file == nullptr) return error;
  check(copy_permissions(target, fileno(file)) &&
        std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
        std::fflush(file) == 0 && fsync(fileno(file)) == 0);
  check(std::fclose(file) == 0);
  check(!error && std::rename(beside.c_str(), target.c_str()) == 0);
  if (error) std::remove(beside.c_str());
  if (!error) sync_folder(target.parent_path());
  return error;
}

}  // namespace lindep::platform
