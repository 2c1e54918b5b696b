// A fit's data and settings, and the calls that take them.
#include "fit/fit.hpp"

#include "convert.hpp"
#include "fit/outputs/combiners.hpp"

namespace lindep::bindings {
namespace {

using py::literals::operator""_a;
using Path = std::vector<std::pair<std::optional<double>, std::optional<double>>>;
using Splits = std::vector<std::pair<Labels, Labels>>;

std::vector<Split> to_splits(const Splits& given) {
  std::vector<Split> splits;
  splits.reserve(given.size());
  for (const auto& [train, test] : given) splits.push_back({to_vector(train), to_vector(test)});
  return splits;
}

// The data and the settings of one fit. Each method fills in a part.
class Job {
 public:
  Job(std::string_view method, const py::object& x, const Layout& layout, const Labels& labels,
      const Weights& weights)
      : x_(x),
        outside_(py::none()),
        data_{x_.view(), layout, samples_of(x_, labels, ssize(layout.names.labels), weights)} {
    settings_.method = parse<Method>("method", method);
  }

  void set_fusion(const Path& path, std::string_view link, std::string_view solver, double tol,
                  const Weights& class_weight, bool balanced, std::optional<bool> signed_weights,
                  bool calibrate, const Splits& folds) {
    FusionOptions& fusion = settings_.fusion;
    fusion.path.clear();
    for (const auto& [nu, max_deviation] : path) fusion.path.push_back({nu, max_deviation});
    if (link != "auto") fusion.link = parse<Link>("link", link);
    solver_ = parse<SolverName>("solver", solver);
    fusion.tolerance = tol;
    if (class_weight) fusion.class_weights = to_vector(*class_weight);
    fusion.balanced = balanced;
    fusion.signed_weights = signed_weights;
    settings_.calibrate = calibrate;
    data_.folds = to_splits(folds);
  }

  void set_densities(const py::object& bandwidth, std::string_view kernel,
                     std::optional<double> shrinkage, std::optional<bool> leave_one_out, bool exact,
                     std::optional<bool> ranks, std::optional<bool> hold,
                     std::optional<bool> centre) {
    const bool is_rule = py::isinstance<py::str>(bandwidth);
    settings_.density = {
        is_rule ? parse<Bandwidth>("bandwidth", bandwidth.cast<std::string>()) : Bandwidth::given,
        is_rule ? Vector() : to_vector(Array<double>(bandwidth)),
        parse<Kernel>("kernel", kernel),
        shrinkage,
        leave_one_out,
        exact,
        ranks,
        hold,
        centre};
  }

  void set_members(const Indices& outside_views, Indices pooled_views, const Labels& groups,
                   const Splits& splits, std::string_view combiner, Index max_centres) {
    for (const Index view : outside_views) data_.outside_members.push_back({view, {}});
    settings_.pooled_views = std::move(pooled_views);
    data_.groups = to_vector(groups);
    data_.splits = to_splits(splits);
    settings_.combiner = parse<Combiner>("combiner", combiner);
    settings_.max_centres = max_centres;
  }

  void set_outside(const py::object& logits, const std::vector<Array<double>>& column_shares) {
    outside_ = Matrix(logits);
    data_.outside = outside_.view();
    for (Index k = 0; k < ssize(column_shares); ++k)
      data_.outside_members.at(k).column_shares = to_vector(column_shares[k]);
  }

  // From each source's kind, number of columns and pinned weight.
  void set_outputs(
      const std::vector<std::tuple<std::string, Index, std::optional<double>>>& sources,
      int only_class) {
    for (const auto& [kind, n_columns, weight] : sources) {
      settings_.outputs.push_back({parse<OutputKind>("kind", kind),
                                   n_columns == 1 ? std::optional(only_class) : std::nullopt,
                                   weight});
    }
  }

  void set_priors(std::string_view priors) {
    settings_.priors = parse<SourcePriors>("source_priors", priors);
  }

  void check(const Control& control) const {
    control.run([&](Team& team) { check_fit(data_, with_solver(control), team); });
  }

  [[nodiscard]] py::tuple fit(const Control& control) const {
    FitResult result;
    Predictor model = control.run([&](Team& team) {
      result = lindep::fit(data_, with_solver(control), team);
      return Predictor(std::move(result.model));
    });
    py::list figures;
    for (const Validation& v : result.validations)
      figures.append(py::make_tuple(v.accuracy, v.accuracy_deviation, v.log_loss));
    return py::make_tuple(std::move(model), figures, name_of(result.status_of_folds));
  }

  // For tests and benchmarks. Folds walk a path too, but keep no model.
  [[nodiscard]] std::vector<Predictor> fit_path(const Control& control, bool vertex) const {
    return control.run([&](Team& team) {
      FitSettings settings = with_solver(control);
      settings.fusion.route.vertex = vertex;
      std::vector<Predictor> models;
      for (FittedModel& model :
           lindep::fit_path(data_.x, data_.samples, settings, settings.fusion, team))
        models.emplace_back(std::move(model));
      return models;
    });
  }

  [[nodiscard]] py::tuple fit_sources(const Control& control, bool wants_held_out) const {
    const bool has_members = settings_.method == Method::members;
    std::optional<Array<double>> held_out;
    if (wants_held_out || has_members) {
      held_out =
          new_array({data_.x.rows, has_members ? count_members(data_, settings_) : data_.x.columns,
                     data_.samples.n_classes},
                    "Use fewer rows, features or views.");
    }
    Predictor model =
        control.run([&, out = held_out ? held_out->mutable_data() : nullptr](Team& team) {
          return Predictor(lindep::fit_sources(data_, settings_, out, team));
        });
    return py::make_tuple(std::move(model), held_out);
  }

  [[nodiscard]] LinearProgram assemble(double nu, double max_deviation,
                                       const Control& control) const {
    return control.run([&](Team& team) {
      return whole_program(data_.x, data_.samples, {nu, max_deviation}, team);
    });
  }

 private:
  [[nodiscard]] FitSettings with_solver(const Control& control) const {
    FitSettings all = settings_;
    if (solver_ != SolverName::interior_point)
      all.fusion.route = {control.solver(), solver_ == SolverName::highs_full, true,
                          solver_ == SolverName::highs_vertex};
    return all;
  }

  Matrix x_, outside_;
  TrainingData data_;
  FitSettings settings_;
  SolverName solver_ = SolverName::highs;
};

}  // namespace

void bind_fit(py::module_& module) {
  py::class_<Job>(module, "Job")
      .def(py::init<std::string_view, const py::object&, const Layout&, const Labels&,
                    const Weights&>())
      .def("set_fusion", &Job::set_fusion, py::kw_only(), "path"_a, "link"_a, "solver"_a, "tol"_a,
           "class_weight"_a, "balanced"_a, "signed_weights"_a, "calibrate"_a, "folds"_a)
      .def("set_densities", &Job::set_densities, py::kw_only(), "bandwidth"_a, "kernel"_a,
           "shrinkage"_a, "leave_one_out"_a, "exact"_a, "ranks"_a, "hold"_a, "centre"_a)
      .def("set_members", &Job::set_members, py::kw_only(), "outside_views"_a, "pooled_views"_a,
           "groups"_a, "splits"_a, "combiner"_a, "max_centres"_a = 0)
      .def("set_outside", &Job::set_outside)
      .def("set_outputs", &Job::set_outputs)
      .def("set_priors", &Job::set_priors)
      .def("check", &Job::check)
      .def("fit", &Job::fit)
      .def("fit_path", &Job::fit_path)
      .def("fit_sources", &Job::fit_sources)
      .def("assemble", &Job::assemble);
}

}  // namespace lindep::bindings
