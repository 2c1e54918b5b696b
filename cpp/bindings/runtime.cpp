// What the core needs from its host: threads, BLAS, an instruction set and an LP solver.
#include "convert.hpp"
#include "linalg/blas.hpp"
#include "lindep/options.hpp"
#include "numeric/simd.hpp"
#include "platform/cgroup.hpp"

namespace lindep {
namespace {

Blas& scipy_blas() {
  static Blas table{};
  return table;
}

// Holds BLAS at one thread for the thread that calls it; null if no BLAS has such a limit.
pybind11::handle& worker_limiter() {
  static pybind11::handle limiter;
  return limiter;
}

}  // namespace

const Blas& blas_table() {
  thread_local bool limited = false;
  // A thread that Python knows is the caller, which sets and lifts its own limit.
  if (worker_limiter() && !limited && PyGILState_GetThisThreadState() == nullptr) {
    const pybind11::gil_scoped_acquire locked;
    worker_limiter()();
    limited = true;
  }
  return scipy_blas();
}

namespace bindings {
namespace {

// A capsule's name is its C signature. `expected` has a letter per argument: char, int or real.
template <class Function>
void borrow(const py::dict& capsules, const std::string& name, std::string_view expected,
            Function& to) {
  const auto capsule = capsules[name.c_str()].cast<py::capsule>();
  std::string found;
  const std::string_view signature = capsule.name();
  for (auto end = signature.find(" *"); end != std::string_view::npos;
       end = signature.find(" *", end + 1)) {
    const std::string_view type = signature.substr(0, end);
    if (type.ends_with("char")) found += 'c';
    if (type.ends_with(" int")) found += 'i';
    if (type.ends_with("_d") || type.ends_with("double") || type.ends_with("_s") ||
        type.ends_with("float"))
      found += 'd';
  }
  if (found != expected) {
    throw py::import_error(message("lindep needs a SciPy whose cython_blas takes 32-bit integers, ",
                                   "as in its wheels, but ", name, " is ", signature));
  }
  to = reinterpret_cast<Function>(capsule.get_pointer());
}

void use_blas(const py::dict& capsules, py::object limit_worker) {
  const auto fill = [&](auto& table, const std::string& precision) {
    borrow(capsules, precision + "gemm", "cciiiddididdi", table.gemm);
    borrow(capsules, precision + "syrk", "cciiddiddi", table.syrk);
    borrow(capsules, precision + "trsm", "cccciiddidi", table.trsm);
    borrow(capsules, precision + "trsv", "cccididi", table.trsv);
    borrow(capsules, precision + "potrf", "cidii", table.potrf);
  };
  fill(static_cast<BlasOf<double>&>(scipy_blas()), "d");
  fill(static_cast<BlasOf<float>&>(scipy_blas()), "s");
  worker_limiter() = limit_worker.is_none() ? py::handle() : limit_worker.release();
}

std::vector<std::string> instruction_set_names() {
  std::vector<std::string> names{"baseline", "avx2", "avx512"};
  names.resize(instruction_sets().size());
  return names;
}

void use_instruction_set(const std::string& name) {
  const std::vector<std::string> names = instruction_set_names();
  const auto found = std::ranges::find(names, name);
  require(found != names.end(), "this processor has no instruction set named ", name);
  active_instruction_set = instruction_sets()[found - names.begin()];
}

// A property that views a member's numbers, and keeps their owner alive.
template <class T>
auto view_of(std::vector<T> LinearProgram::* member) {
  return [member](const py::object& self) {
    const std::vector<T>& values = self.cast<const LinearProgram&>().*member;
    return py::array_t<T>(ssize(values), values.data(), self);
  };
}

}  // namespace

void bind_runtime(py::module_& module) {
  using py::literals::operator""_a;
  py::register_exception<TooLarge>(
      module, "TooLargeError",
      py::make_tuple(py::handle(PyExc_MemoryError), py::handle(PyExc_ValueError)));
  py::class_<Control>(module, "Control")
      .def(py::init<int, std::optional<double>, py::object, py::object, py::object, py::object>(),
           py::kw_only(), "n_threads"_a, "max_time"_a, "progress"_a, "log"_a = py::none(),
           "backend"_a, "warn"_a = py::none());
  py::class_<LinearProgram>(module, "LinearProgram")
      .def_property_readonly("cost", view_of(&LinearProgram::cost))
      .def_property_readonly("col_lower", view_of(&LinearProgram::col_lower))
      .def_property_readonly("col_upper", view_of(&LinearProgram::col_upper))
      .def_property_readonly("row_lower", view_of(&LinearProgram::row_lower))
      .def_property_readonly("row_upper", view_of(&LinearProgram::row_upper))
      .def_property_readonly("starts", view_of(&LinearProgram::starts))
      .def_property_readonly("indices", view_of(&LinearProgram::indices))
      .def_property_readonly("values", view_of(&LinearProgram::values));
  module.def("cgroup_cpus", [] { return cgroup_limits().cpus; });
  module.def("use_blas", use_blas);
  module.def("instruction_sets", instruction_set_names);
  module.def("use_instruction_set", use_instruction_set);
}

}  // namespace bindings
}  // namespace lindep
