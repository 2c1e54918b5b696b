// The solver spreads BLAS calls over threads of its own, and BLAS's threads would fight them.
#pragma once

namespace lindep {

/// Holds OpenBLAS, if that is the BLAS, at one thread. Its setting is the whole process's, so the
/// first guard to come sets it and the last to go restores it.
class SerialBlas {
 public:
  SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas();
};

}  // namespace lindep
