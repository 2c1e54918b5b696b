#include "library/serial_blas.hpp"

#include <mutex>

#include "platform/process.hpp"

namespace lindep {
namespace {

template <class Function>
Function* loaded(const char* name) {
  return reinterpret_cast<Function*>(platform::loaded_function(name));
}

std::mutex mutex;

// A fork waits for the mutex, or its child could inherit it locked by a thread that it lacks.
[[gnu::constructor]] void lock_across_forks() {
  platform::around_forks([] { mutex.lock(); }, [] { mutex.unlock(); });
}

void count_guards(int change) {
  const std::scoped_lock lock(mutex);
  static auto* const get_threads = loaded<int()>("openblas_get_num_threads");
  static auto* const set_threads = loaded<void(int)>("openblas_set_num_threads");
  if (get_threads == nullptr || set_threads == nullptr) return;
  static int n_guards = 0;
  static int usual = 1;
  if (n_guards == 0) {
    usual = get_threads();
    set_threads(1);
  }
  n_guards += change;
  if (n_guards == 0) set_threads(usual);
}

}  // namespace

SerialBlas::SerialBlas() { count_guards(1); }
SerialBlas::~SerialBlas() { count_guards(-1); }

}  // namespace lindep
