#include "base/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/cgroup.hpp"
#include "lindep/options.hpp"

namespace lindep {
namespace {

constexpr double kMiB = 0x1p20;
constexpr double kGiB = 0x1p30;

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

}  // namespace

void require_memory(double bytes, std::string_view work, std::string_view remedy) {
  if (bytes < 64 * kMiB) return;  // Reading the limits would cost more than such work.
  if (const double available = available_bytes(); bytes > available) {
    throw TooLarge(message(work, " needs about ", fixed_point(bytes / kGiB, 2),
                           " GiB of memory, but this process can have only ",
                           fixed_point(available / kGiB, 2), " GiB more. ", remedy));
  }
}

void* allocate_pages(std::size_t bytes) {
  constexpr Index kHugePage = Index{2} * 1024 * 1024;
  const Index alignment = bytes >= kHugePage / 2 ? kHugePage : 64;
  const Index size = round_up(static_cast<Index>(bytes) + 1, alignment);
  void* data = std::aligned_alloc(alignment, size);
  if (data == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (alignment == kHugePage) madvise(data, size, MADV_HUGEPAGE);
#endif
  return data;
}

}  // namespace lindep
