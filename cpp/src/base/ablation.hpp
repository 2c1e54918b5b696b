// Turning off one of the fit's rules at a time, for `python -m bench.ablation`. Only a build with
// LINDEP_ABLATION can. In any other, every rule holds and this costs nothing.
#pragma once

#include "base/support.hpp"

#ifdef LINDEP_ABLATION
#include <mutex>
#include <set>
#endif

namespace lindep {

#ifdef LINDEP_ABLATION
inline struct Ablation {
  std::mutex mutex;
  std::string rule_that_is_off;
  std::set<std::string> rules_met;
} ablation;

inline bool rule(const char* name) {
  const std::scoped_lock locked(ablation.mutex);
  ablation.rules_met.insert(name);
  return ablation.rule_that_is_off != name;
}
#else
/// Whether the rule holds. It is asked last in a condition, so that a benchmark learns where it
/// acts.
constexpr bool rule(const char* /*name*/) { return true; }
#endif

}  // namespace lindep
