#include "api/blend.hpp"
#include "api/lcdm.hpp"
#include "api/lfdm.hpp"
#include "convert.hpp"
#include "format/model.hpp"
#include "fusion/calibration.hpp"
#include "fusion/predictor.hpp"
#include "fusion/report.hpp"
#include "sources/given/outputs.hpp"

namespace lindep::bindings {
namespace {

// The options, less the back end, which comes with each call's Control.
struct Request {
  FusionOptions options;
  SolverName solver = SolverName::highs;

  [[nodiscard]] FusionOptions with(const Control& control) const {
    FusionOptions all = options;
    if (solver != SolverName::interior_point) {
      all.route.backend = control.solver();
      all.route.whole = solver == SolverName::highs_full;
      all.route.at_any_cost = solver == SolverName::highs_vertex;
    }
    return all;
  }
};

Request request(const std::vector<std::pair<std::optional<double>, std::optional<double>>>& path,
                std::string_view link, std::string_view solver, double tol,
                const Weights& class_weight, bool vertex, std::optional<bool> signed_weights) {
  Request made;
  made.options.route.vertex = vertex;
  made.options.signed_weights = signed_weights;
  made.solver = parse<SolverName>("solver", solver);
  if (link != "auto") made.options.link = parse<Link>("link", link);
  made.options.tolerance = tol;
  if (class_weight) made.options.class_weights = to_vector(*class_weight);
  made.options.path.clear();
  for (const auto& [nu, max_deviation] : path) made.options.path.push_back({nu, max_deviation});
  check_options(made.options);
  for (const auto& [nu, max_deviation] : path) {
    if (nu && class_weight) check_setting({*nu, 0}, class_weight->size());
  }
  return made;
}

// Runs `fit(matrix, samples, team)`, and readies its fusions for prediction.
template <class Fit>
std::vector<Predictor> fit_models(const py::object& x, const Labels& labels, Index n_classes,
                                  const Weights& weights, const Control& control, const Fit& fit) {
  const Matrix matrix(x);
  const Samples samples = samples_of(matrix, labels, n_classes, weights);
  return control.run([&](Team& team) {
    std::vector<Predictor> models;
    for (Fusion& fusion : fit(matrix.view(), samples, team)) models.emplace_back(std::move(fusion));
    return models;
  });
}

// The (rows, classes) result of one of the predictor's methods.
auto by_class(void (Predictor::*method)(const MatrixView&, double*, Team&) const) {
  return [method](const Predictor& model, const py::object& x, const Control& control) {
    const Matrix matrix(x);
    Array<double> result = new_array({matrix.view().rows, model.fusion().n_classes});
    double* out = result.mutable_data();
    control.run([&](Team& team) { (model.*method)(matrix.view(), out, team); });
    return result;
  };
}

Array<double> contributions(const Predictor& model, const py::object& x, const Control& control) {
  const Matrix matrix(x);
  Array<double> result =
      new_array({matrix.view().rows, model.fusion().n_sources(), model.fusion().n_classes});
  double* out = result.mutable_data();
  control.run([&](Team& team) { model.contributions(matrix.view(), out, team); });
  return result;
}

Array<double> log_likelihood_ratios(const Predictor& model, const py::object& x,
                                    const Control& control) {
  const Matrix matrix(x);
  Array<double> result = new_array({matrix.view().rows});
  double* out = result.mutable_data();
  control.run([&](Team& team) { model.log_likelihood_ratios(matrix.view(), out, team); });
  return result;
}

// A blend's sources, each as its kind and its number of columns; none for any other model.
py::list described_outputs(const Predictor& model) {
  py::list described;
  if (const auto* given = dynamic_cast<const GivenOutputs*>(model.fusion().sources[0].get())) {
    for (const auto& source : given->sources())
      described.append(py::make_tuple(name_of(source.kind), source.n_columns));
  }
  return described;
}

// From each source's kind, number of columns and pinned weight.
std::vector<Output> to_outputs(const py::list& sources, int only_class) {
  std::vector<Output> outputs;
  for (const py::handle source : sources) {
    const auto [kind, n_columns, weight] =
        source.cast<std::tuple<std::string, Index, std::optional<double>>>();
    outputs.push_back({parse<OutputKind>("kind", kind),
                       n_columns == 1 ? std::optional(only_class) : std::nullopt, weight});
  }
  return outputs;
}

Predictor calibrated(const Predictor& model, const Array<double>& held_out, const Labels& labels,
                     const Weights& weights) {
  const Matrix matrix(held_out);
  Fusion fusion = model.fusion();
  fusion.temperature = fit_temperature(
      matrix.view(), samples_of(matrix, labels, fusion.n_classes, weights), fusion.log_priors);
  // The offsets belong to the scores, and are scaled with them.
  for (double& offset : fusion.offsets) offset *= model.fusion().temperature / fusion.temperature;
  return Predictor(std::move(fusion));
}

template <class T>
auto field(T Fusion::* member) {
  return [member](const Predictor& model) { return model.fusion().*member; };
}

// A name with a dot, such as "seconds.screen", becomes an entry of an inner dict.
py::dict to_dict(const Report& report) {
  py::dict fields;
  for_each_figure(report, [&]<class Figure>(std::string_view name, Figure figure) {
    py::dict into = fields;
    if (const auto dot = name.find('.'); dot != std::string_view::npos) {
      into = fields.attr("setdefault")(name.substr(0, dot), py::dict());
      name.remove_prefix(dot + 1);
    }
    if constexpr (std::is_enum_v<Figure>) {
      into[py::str(name)] = name_of(figure);
    } else {
      into[py::str(name)] = figure;
    }
  });
  return fields;
}

double temperature_of(const Array<double>& scores, const Labels& labels, const Weights& weights) {
  const Matrix matrix(scores);
  const Index n_classes = matrix.view().columns;
  return fit_temperature(matrix.view(), samples_of(matrix, labels, n_classes, weights),
                         Vector(n_classes));
}

void bind_model(py::module_& module) {
  using py::literals::operator""_a;
  py::class_<Predictor>(module, "Model")
      .def(py::init([](std::string_view saved) {
             return Predictor(format::decode_model(saved).fusion);
           }),
           "saved"_a)
      .def("__reduce__",
           [](const Predictor& model) {
             const py::bytes saved(format::encode(model.fusion()));
             return py::make_tuple(py::type::of<Predictor>(), py::make_tuple(saved));
           })
      .def_property_readonly("importances",
                             [](const Predictor& model) {
                               const Vector& values = model.fusion().importances;
                               return to_array(values, {ssize(values)});
                             })
      .def_property_readonly("weights",
                             [](const Predictor& model) {
                               const Fusion& fusion = model.fusion();
                               return to_array(fusion.weights,
                                               {fusion.n_classes, fusion.n_sources()});
                             })
      .def_property_readonly(
          "intercept", [](const Predictor& model) { return to_array(model.fusion().intercepts()); })
      .def_property_readonly("link",
                             [](const Predictor& model) { return name_of(model.fusion().link); })
      .def_property_readonly(
          "densities",
          [](const Predictor& model) {
            return std::const_pointer_cast<Densities>(model.fusion().densities());
          })
      .def_property_readonly("outputs", described_outputs)
      .def_property_readonly("source_weights", field(&Fusion::source_weights))
      .def_property_readonly("temperature", field(&Fusion::temperature))
      .def_property_readonly("margin", field(&Fusion::margin))
      .def_property_readonly("nu", field(&Fusion::nu))
      .def_property_readonly("max_deviation", field(&Fusion::max_deviation))
      .def_property_readonly("report",
                             [](const Predictor& model) {
                               return py::module_::import("types").attr("SimpleNamespace")(
                                   **to_dict(model.fusion().report));
                             })
      .def("scores", by_class(&Predictor::scores), "X"_a, "control"_a)
      .def("probabilities", by_class(&Predictor::probabilities), "X"_a, "control"_a)
      .def("log_likelihood_ratios", log_likelihood_ratios, "X"_a, "control"_a)
      .def("contributions", contributions, "X"_a, "control"_a)
      .def_property_readonly(
          "log_priors", [](const Predictor& model) { return to_array(model.fusion().log_priors); })
      .def("calibrated", calibrated, "scores"_a, "labels"_a, "weights"_a);
}

}  // namespace

void bind_fusion(py::module_& module) {
  using py::literals::operator""_a;
  module.attr("report_fields") = py::tuple(to_dict({}));
  module.def("fit_temperature", temperature_of, "scores"_a, "labels"_a, "weights"_a);
  bind_model(module);
  py::class_<Request>(module, "FusionOptions")
      .def(py::init(&request), py::kw_only(), "path"_a, "link"_a, "solver"_a, "tol"_a,
           "class_weight"_a, "vertex"_a = true, "signed_weights"_a = py::none());
  module.def(
      "fit_features",
      [](const py::object& x, const Labels& labels, Index n_classes, const Weights& weights,
         const DensityOptions& density, const Request& fusion, const Control& control) {
        return fit_models(x, labels, n_classes, weights, control,
                          [&](const MatrixView& view, const Samples& samples, Team& team) {
                            return fit_features(view, samples, density, fusion.with(control), team);
                          });
      },
      "X"_a, "labels"_a, "n_classes"_a, "sample_weight"_a, "density"_a, "fusion"_a, "control"_a);
  module.def(
      "fit_scores",
      [](const py::object& x, const Labels& labels, Index n_classes, const Weights& weights,
         const Request& fusion, const Control& control, std::string_view priors) {
        return fit_models(x, labels, n_classes, weights, control,
                          [&](const MatrixView& view, const Samples& samples, Team& team) {
                            return fit_scores(view, samples, fusion.with(control), team,
                                              parse<SourcePriors>("source_priors", priors));
                          });
      },
      "scores"_a, "labels"_a, "n_classes"_a, "sample_weight"_a, "fusion"_a, "control"_a,
      "source_priors"_a = "equal");
  module.def(
      "fit_outputs",
      [](const py::object& x, const Labels& labels, Index n_classes, const Weights& weights,
         const py::list& sources, int only_class, const Request& fusion, const Control& control) {
        const std::vector<Output> outputs = to_outputs(sources, only_class);
        return fit_models(x, labels, n_classes, weights, control,
                          [&](const MatrixView& view, const Samples& samples, Team& team) {
                            return fit_outputs(view, samples, outputs, fusion.with(control), team);
                          });
      },
      "X"_a, "labels"_a, "n_classes"_a, "sample_weight"_a, "sources"_a, "only_class"_a, "fusion"_a,
      "control"_a);
  module.def(
      "assemble",
      [](const py::object& x, const Labels& labels, Index n_classes, const Weights& weights,
         double nu, double max_deviation) {
        const Matrix matrix(x);
        const Samples samples = samples_of(matrix, labels, n_classes, weights);
        return Control{1, std::nullopt, py::none(), py::none(), py::none()}.run([&](Team& team) {
          return whole_program(matrix.view(), samples, {nu, max_deviation}, team);
        });
      },
      "scores"_a, "labels"_a, "n_classes"_a, "sample_weight"_a, "nu"_a, "max_deviation"_a);
}

}  // namespace lindep::bindings
