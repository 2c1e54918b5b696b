// lindep._core: convert, release the GIL, call. python/lindep/_core.pyi states the interface.
#include "convert.hpp"

PYBIND11_MODULE(_core, module) {
  lindep::bindings::bind_runtime(module);
  lindep::bindings::bind_densities(module);
  lindep::bindings::bind_fusion(module);
  lindep::bindings::bind_storage(module);
  lindep::bindings::bind_rivals(module);
}
