// lindep._core: convert, release the GIL, call. python/lindep/_core.pyi states the interface.
#include "convert.hpp"

// It needs no GIL: models are immutable, and the table of BLAS routines is filled once, on import.
PYBIND11_MODULE(_core, module, pybind11::mod_gil_not_used()) {
  lindep::bindings::bind_runtime(module);
  lindep::bindings::bind_densities(module);
  lindep::bindings::bind_fusion(module);
  lindep::bindings::bind_pool(module);
  lindep::bindings::bind_storage(module);
  lindep::bindings::bind_rivals(module);
}
