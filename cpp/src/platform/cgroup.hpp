// What Linux's control groups allow this process. A limit on any ancestor of its group binds it
// too.
#pragma once

#include <cmath>
#include <string>

namespace lindep {

/// Infinite where there is no limit, as on other systems.
struct CgroupLimits {
  double bytes = HUGE_VAL;
  double cpus = HUGE_VAL;  ///< CPU seconds per second, which may be a fraction.
};

/// Reads both versions of the interface, from their usual paths under `root`.
CgroupLimits cgroup_limits(const std::string& root = "");

}  // namespace lindep
