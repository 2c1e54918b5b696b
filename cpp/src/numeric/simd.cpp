#include "numeric/simd.hpp"

namespace lindep {

std::vector<InstructionSet> instruction_sets() {
  std::vector sets{InstructionSet::baseline};
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return sets;
  sets.push_back(InstructionSet::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    sets.push_back(InstructionSet::avx512);
  }
#endif
  return sets;
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it allocates three bytes.
std::atomic<InstructionSet> active_instruction_set = instruction_sets().back();

}  // namespace lindep
