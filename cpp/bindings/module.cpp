// lindep._core: convert, release the GIL, call. python/lindep/_core.pyi states the interface.
#include "convert.hpp"

// It needs no GIL: models are immutable, and the table of BLAS routines is filled once, on import.
PYBIND11_MODULE(_core, module, pybind11::mod_gil_not_used()) {
  lindep::bindings::bind_runtime(module);
  lindep::bindings::bind_model(module);
  lindep::bindings::bind_fit(module);
  lindep::bindings::bind_pickles(module);
  lindep::bindings::bind_rivals(module);
}
