#include "convert.hpp"

namespace lindep::bindings {
namespace {

template <class Value>
Dense<Value> dense_storage(py::array& array) {
  constexpr auto kSize = static_cast<Index>(sizeof(Value));
  array = py::array_t<Value>(array);
  if (!array.attr("flags").attr("aligned").cast<bool>()) array = array.attr("copy")();
  return {static_cast<const Value*>(array.data()), array.strides(0) / kSize,
          array.strides(1) / kSize};
}

template <class Value, class Integer>
Sparse<Value, Integer> sparse_storage(const py::object& x, Index n_lines, Compressed by,
                                      std::vector<py::array>& arrays) {
  const Array<Integer> starts(x.attr("indptr"));
  const Array<Integer> indices(x.attr("indices"));
  const Array<Value> values(x.attr("data"));
  require(
      starts.size() == n_lines + 1 && starts.at(n_lines) <= std::min(indices.size(), values.size()),
      "the arrays of sparse X do not agree in length");
  arrays = {starts, indices, values};
  return {by, starts.data(), indices.data(), values.data()};
}

}  // namespace

Matrix::Matrix(const py::object& x) {
  if (x.is_none()) return;
  const auto shape = x.attr("shape").cast<std::vector<Index>>();
  require(shape.size() == 2, "X must have two dimensions, but has ", shape.size());
  view_.rows = shape[0];
  view_.columns = shape[1];
  const auto store = [&]<class Value>(Value) {
    if (py::isinstance<py::array>(x)) {
      view_.storage = dense_storage<Value>(arrays_.emplace_back(x));
      return;
    }
    const auto format = x.attr("format").cast<std::string>();
    require(format == "csr" || format == "csc", "sparse X must be CSR or CSC, not ", format);
    const Compressed by = format == "csr" ? Compressed::rows : Compressed::columns;
    const Index n_lines = shape[format == "csr" ? 0 : 1];
    if (py::array(x.attr("indptr")).itemsize() == 4) {
      view_.storage = sparse_storage<Value, std::int32_t>(x, n_lines, by, arrays_);
    } else {
      view_.storage = sparse_storage<Value, std::int64_t>(x, n_lines, by, arrays_);
    }
  };
  py::dtype::of<float>().equal(x.attr("dtype")) ? store(0.0F) : store(0.0);
}

lindep::Control Control::for_core() const {
  lindep::Control control{n_threads, max_time.value_or(HUGE_VAL), nullptr};
  control.progress = [this](std::string_view stage, double done) {
    const py::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!progress.is_none() && !stage.empty()) progress(stage, done);
    return true;
  };
  const auto forward = [](const py::object& to) -> std::function<void(std::string_view)> {
    if (to.is_none()) return nullptr;
    return [&to](std::string_view line) {
      const py::gil_scoped_acquire locked;
      to(line);
    };
  };
  control.log = forward(log);
  control.warn = forward(warn);
  return control;
}

Backend Control::solver() const {
  return [this](LinearProgram lp, const std::optional<Basis>& basis,
                Team& team) -> std::optional<Vertex> {
    const py::gil_scoped_acquire locked;
    const auto numbers = [](const auto& statuses) {
      return std::vector<int>(statuses.begin(), statuses.end());
    };
    const py::object start =
        basis ? py::object(py::make_tuple(numbers(basis->columns), numbers(basis->rows)))
              : py::none();
    const py::cpp_function should_stop([&team] {
      if (team.out_of_time()) return true;
      team.poll();
      return false;
    });
    const py::object answer = backend(std::move(lp), start, should_stop);
    if (answer.is_none()) return std::nullopt;
    const auto [columns, duals] = answer.cast<std::pair<Array<double>, Array<double>>>();
    return Vertex{to_vector(columns), to_vector(duals)};
  };
}

}  // namespace lindep::bindings
