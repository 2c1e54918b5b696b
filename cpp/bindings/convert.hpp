// Between Python's objects and the core's.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "base/choices.hpp"
#include "base/memory.hpp"
#include "base/samples.hpp"
#include "lp/finish/backend.hpp"
#include "model/predictor.hpp"

namespace lindep::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Labels = Array<std::int32_t>;
using Weights = std::optional<Array<double>>;

/// A view of an array or a SciPy CSR or CSC matrix, which it keeps alive. None is empty.
class Matrix {
 public:
  explicit Matrix(const py::object& x);
  [[nodiscard]] const MatrixView& view() const { return view_; }

 private:
  std::vector<py::array> arrays_;
  MatrixView view_{};
};

/// Uninitialised, after a check that there is memory for it.
template <class T = double>
Array<T> new_array(const std::vector<Index>& shape,
                   std::string_view remedy = "Pass fewer rows at a time.") {
  double bytes = sizeof(T);
  for (const Index size : shape) bytes *= static_cast<double>(size);
  require_memory(bytes, "The result", remedy);
  return Array<T>(shape);
}

/// A read-only copy, since writing to it would change no model.
template <class T>
Array<T> to_array(const std::vector<T>& values, std::vector<Index> shape = {}) {
  if (shape.empty()) shape = {ssize(values)};
  Array<T> array(shape, values.data());
  array.attr("flags").attr("writeable") = false;
  return array;
}

template <class T>
std::span<const T> span_of(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

template <class T>
std::vector<T> to_vector(const Array<T>& array) {
  return {array.data(), array.data() + array.size()};
}

/// How a call is to run.
struct Control {
  int n_threads;
  std::optional<double> max_time;
  py::object progress;
  py::object log;
  py::object backend;
  py::object warn;

  /// Calls `work(team)` without the GIL. The team's polls raise any pending KeyboardInterrupt.
  template <class Work>
  auto run(const Work& work) const {
    const py::gil_scoped_release unlocked;
    Team team(for_core());
    return work(team);
  }

  /// The Python back end, for calls from within `run`.
  [[nodiscard]] Backend solver() const;

 private:
  [[nodiscard]] lindep::Control for_core() const;
};

void bind_runtime(py::module_& module);
void bind_model(py::module_& module);
void bind_fit(py::module_& module);
void bind_pickles(py::module_& module);
void bind_rivals(py::module_& module);

}  // namespace lindep::bindings
