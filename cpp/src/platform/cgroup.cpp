#include "platform/cgroup.hpp"

#include <algorithm>
#include <fstream>

namespace lindep {
namespace {

// "max" and -1 mean no limit, and so does a file that is absent.
double next_limit(std::istream& file) {
  double value = 0;
  return file >> value && value > 0 ? value : HUGE_VAL;
}

double limit_in(const std::string& path) {
  std::ifstream file(path);
  return next_limit(file);
}

// Version 2 has the first two files, and version 1 the others.
void tighten(CgroupLimits& limits, const std::string& folder) {
  std::ifstream cpu_max(folder + "/cpu.max");
  if (const double quota = next_limit(cpu_max); quota < HUGE_VAL) {
    limits.cpus = std::min(limits.cpus, quota / next_limit(cpu_max));
  }
  limits.bytes = std::min({limits.bytes, limit_in(folder + "/memory.max"),
                           limit_in(folder + "/memory.limit_in_bytes")});
  if (const double quota = limit_in(folder + "/cpu.cfs_quota_us"); quota < HUGE_VAL) {
    limits.cpus = std::min(limits.cpus, quota / limit_in(folder + "/cpu.cfs_period_us"));
  }
}

}  // namespace

CgroupLimits cgroup_limits(const std::string& root) {
  CgroupLimits limits;
  // Each line is "number:controllers:/group", with no controllers in version 2.
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    const std::string mount = (root + "/sys/fs/cgroup/").append(controllers);
    for (auto end = group.size(); end != std::string::npos; end = group.rfind('/')) {
      group.resize(end);
      tighten(limits, mount + group);
    }
  }
  return limits;
}

}  // namespace lindep
