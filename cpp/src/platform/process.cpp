#include "platform/process.hpp"

#ifdef _WIN32
#include <windows.h>
// This one needs windows.h first.
#include <psapi.h>

#include <array>
#else
#include <dlfcn.h>
#include <pthread.h>
#endif

namespace lindep::platform {

#ifdef _WIN32
void* loaded_function(const char* name) {
  std::array<HMODULE, 1024> libraries{};
  DWORD size = 0;
  EnumProcessModules(GetCurrentProcess(), libraries.data(), sizeof(libraries), &size);
  for (HMODULE library : libraries) {
    if (const FARPROC found = library != nullptr ? GetProcAddress(library, name) : nullptr)
      return reinterpret_cast<void*>(found);
  }
  return nullptr;
}

void around_forks(void (* /*before*/)(), void (* /*after*/)()) {}
#else
void* loaded_function(const char* name) { return dlsym(RTLD_DEFAULT, name); }

void around_forks(void (*before)(), void (*after)()) { pthread_atfork(before, after, after); }
#endif

}  // namespace lindep::platform
