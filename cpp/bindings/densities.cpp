#include "format/densities.hpp"
#include "api/lfdm.hpp"
#include "convert.hpp"

namespace lindep::bindings {
namespace {

DensityOptions density_options(const py::object& bandwidth, std::string_view kernel,
                               std::optional<double> shrinkage, std::optional<bool> leave_one_out,
                               bool exact, std::optional<bool> ranks, std::optional<bool> hold,
                               std::optional<bool> centre, std::vector<Index> categorical) {
  DensityOptions options;
  if (py::isinstance<py::str>(bandwidth)) {
    options.bandwidth = parse<Bandwidth>("bandwidth", bandwidth.cast<std::string>());
  } else {
    options.bandwidth = Bandwidth::given;
    options.given_bandwidths = to_vector(bandwidth);
  }
  options.kernel = parse<Kernel>("kernel", kernel);
  options.shrinkage = shrinkage;
  options.leave_one_out = leave_one_out.value_or(true);
  options.always_leave_out = leave_one_out.has_value();
  options.exact = exact;
  options.ranks = ranks;
  options.hold = hold;
  options.centre = centre;
  options.categorical = std::move(categorical);
  return options;
}

Array<double> transform(const Densities& densities, const py::object& x, const Control& control) {
  const Matrix matrix(x);
  Array<double> posteriors =
      new_array({matrix.view().rows, densities.n_columns(), densities.n_classes});
  double* out = posteriors.mutable_data();
  control.run([&](Team& team) { densities.transform(matrix.view(), std::nullopt, out, team); });
  return posteriors;
}

auto fit(const py::object& x, const Labels& labels, Index n_classes, const Weights& weights,
         const DensityOptions& options, const Control& control, bool want_posteriors) {
  const Matrix matrix(x);
  const Samples samples = samples_of(matrix, labels, n_classes, weights);
  std::optional<Array<double>> posteriors;
  if (want_posteriors) {
    posteriors = new_array({matrix.view().rows, matrix.view().columns, n_classes});
  }
  double* out = posteriors ? posteriors->mutable_data() : nullptr;
  const auto densities = control.run(
      [&](Team& team) { return fit_densities(matrix.view(), samples, options, out, team); });
  return std::pair(std::const_pointer_cast<Densities>(densities), posteriors);
}

}  // namespace

void bind_densities(py::module_& module) {
  using py::literals::operator""_a;
  py::class_<DensityOptions>(module, "DensityOptions")
      .def(py::init(&density_options), py::kw_only(), "bandwidth"_a, "kernel"_a, "shrinkage"_a,
           "leave_one_out"_a, "exact"_a, "ranks"_a = py::none(), "hold"_a = py::none(),
           "centre"_a = py::none(), "categorical"_a = py::tuple());
  py::class_<Densities, std::shared_ptr<Densities>>(module, "Densities")
      .def(py::init(&format::decode_densities), "saved"_a)
      .def("__reduce__",
           [](const Densities& self) {
             return py::make_tuple(py::type::of<Densities>(),
                                   py::make_tuple(py::bytes(format::encode(self))));
           })
      .def_property_readonly("bandwidths",
                             [](const Densities& self) {
                               return to_array(self.bandwidths(),
                                               {self.n_classes, self.n_columns()});
                             })
      .def_property_readonly("on_ranks", &Densities::on_ranks)
      .def_readonly("n_fallbacks", &Densities::n_fallbacks)
      .def("transform", transform, "X"_a, "control"_a);
  module.def("fit_densities", fit, "X"_a, "labels"_a, "n_classes"_a, "sample_weight"_a, "options"_a,
             "control"_a, py::kw_only(), "posteriors"_a);
}

}  // namespace lindep::bindings
