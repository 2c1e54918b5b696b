// What only the fitting library asks of the system. The runtime has no need to link it.
#pragma once

namespace lindep::platform {

/// A function of some library that the process has loaded, or null.
void* loaded_function(const char* name);

/// Where there is `fork`, it calls the first before, and the second after in both processes.
void around_forks(void (*before)(), void (*after)());

}  // namespace lindep::platform
