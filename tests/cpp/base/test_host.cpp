// What the library finds out about the machine that it runs on.
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "library/integer_width.hpp"
#include "platform/cgroup.hpp"
#include "toy.hpp"

namespace lindep::host_tests {

using Files = std::vector<std::pair<std::string, std::string>>;

CgroupLimits limits_of(const Files& files) {
  namespace fs = std::filesystem;
  const fs::path root = fs::temp_directory_path() / message("lindep-cgroup-", getpid());
  for (const auto& [name, text] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const CgroupLimits limits = cgroup_limits(root);
  fs::remove_all(root);
  return limits;
}

TEST_CASE("the tightest limit among a version 2 cgroup's ancestors counts") {
  const CgroupLimits limits = limits_of({{"proc/self/cgroup", "0::/jobs/7/step"},
                                         {"sys/fs/cgroup/jobs/7/step/memory.max", "max"},
                                         {"sys/fs/cgroup/jobs/7/step/cpu.max", "max 100000"},
                                         {"sys/fs/cgroup/jobs/7/memory.max", "4096"},
                                         {"sys/fs/cgroup/jobs/memory.max", "8192"},
                                         {"sys/fs/cgroup/jobs/8/memory.max", "1"},
                                         {"sys/fs/cgroup/cpu.max", "150000 100000"}});
  CHECK(limits.bytes == 4096);
  CHECK(limits.cpus == 1.5);
}

TEST_CASE("version 1 has a tree for each controller, and a container sees only its top") {
  const CgroupLimits limits =
      limits_of({{"proc/self/cgroup", "5:memory:/docker/a\n4:cpu,cpuacct:/b/c\n0::/"},
                 {"sys/fs/cgroup/memory/memory.limit_in_bytes", "4096"},
                 {"sys/fs/cgroup/cpu,cpuacct/b/c/cpu.cfs_quota_us", "-1"},
                 {"sys/fs/cgroup/cpu,cpuacct/b/cpu.cfs_quota_us", "100000"},
                 {"sys/fs/cgroup/cpu,cpuacct/b/cpu.cfs_period_us", "50000"}});
  CHECK(limits.bytes == 4096);
  CHECK(limits.cpus == 2);
  CHECK(std::isinf(limits_of({}).bytes));
}

TEST_CASE("a LAPACK with 64-bit integers is told from the usual one") {
  CHECK(has_32_bit_integers(blas().potrf));
  CHECK_FALSE(has_32_bit_integers([](const char*, const int*, double*, const int*, int* info) {
    std::memset(info, 0, sizeof(std::int64_t));
  }));
}

}  // namespace lindep::host_tests
