#include <malloc.h>
#include <windows.h>
// This one needs windows.h first.
#include <psapi.h>

#include <algorithm>
#include <vector>

#include "platform/platform.hpp"

namespace lindep::platform {
namespace {

namespace fs = std::filesystem;

// Callers and their users know errno's numbers, and not those of Windows.
std::error_code last_error() {
  const std::error_condition like =
      std::system_category().default_error_condition(static_cast<int>(GetLastError()));
  return like.category() == std::generic_category()
             ? std::error_code(like.value(), std::generic_category())
             : std::make_error_code(std::errc::io_error);
}

// MinGW's own library knows no symbolic links.
fs::path followed(const fs::path& path) {
  HANDLE file = CreateFileW(path.c_str(), 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                            nullptr, OPEN_EXISTING, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE) return path;
  std::wstring name(32768, L'\0');
  name.resize(GetFinalPathNameByHandleW(file, name.data(), static_cast<DWORD>(name.size()), 0));
  CloseHandle(file);
  return name.empty() ? path : fs::path(name);
}

// Its list of who may do what. It is empty if there is no such file.
std::vector<char> permissions_of(const fs::path& path) {
  DWORD size = 0;
  GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<char> list(size);
  if (GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, list.data(), size, &size) == 0)
    list.clear();
  return list;
}

bool write_whole(HANDLE file, std::string_view bytes) {
  for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
    const auto size = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), 1U << 24U));
    if (WriteFile(file, bytes.data(), size, &written, nullptr) == 0) return false;
  }
  return FlushFileBuffers(file) != 0;
}

// A file that is open cannot be replaced. A reader or a virus scanner soon closes it.
bool rename_patiently(const fs::path& from, const fs::path& to) {
  for (DWORD pause = 1;; pause *= 2) {
    if (MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) !=
        0)
      return true;
    const DWORD cause = GetLastError();
    if (pause > 1024 || (cause != ERROR_ACCESS_DENIED && cause != ERROR_SHARING_VIOLATION))
      return false;
    Sleep(pause);
  }
}

}  // namespace

double available_bytes() {
  MEMORYSTATUSEX machine{};
  machine.dwLength = sizeof(machine);
  GlobalMemoryStatusEx(&machine);
  PROCESS_MEMORY_COUNTERS own{};
  GetProcessMemoryInfo(GetCurrentProcess(), &own, sizeof(own));
  // The working set includes mapped files, and the commit charge pages that were never touched.
  const auto taken = static_cast<double>(std::min(own.WorkingSetSize, own.PagefileUsage));
  // The second is what the process can still commit, also under the limits of a job object.
  return std::clamp(static_cast<double>(machine.ullTotalPhys) - taken, 0.0,
                    static_cast<double>(machine.ullAvailPageFile));
}

void* allocate(std::size_t bytes) { return _aligned_malloc(std::max<std::size_t>(bytes, 1), 64); }

void release(void* data) { _aligned_free(data); }

std::error_code replace_file(const fs::path& path, const fs::path& draft, std::string_view bytes) {
  const fs::path target = followed(path);
  const fs::path beside = target.parent_path() / draft;
  std::vector<char> permissions = permissions_of(target);
  SECURITY_ATTRIBUTES security{sizeof(security), permissions.empty() ? nullptr : permissions.data(),
                               FALSE};
  HANDLE file = CreateFileW(beside.c_str(), GENERIC_WRITE, 0, &security, CREATE_NEW,
                            FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE) return last_error();
  std::error_code error = write_whole(file, bytes) ? std::error_code() : last_error();
  CloseHandle(file);
  if (!error && !rename_patiently(beside, target)) error = last_error();
  if (error) DeleteFileW(beside.c_str());
  return error;
}

}  // namespace lindep::platform
