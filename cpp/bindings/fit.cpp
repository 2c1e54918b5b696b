// A fit's data and settings, and the calls that take them.
#include "fit/fit.hpp"

#include <deque>

#include "base/ablation.hpp"
#include "convert.hpp"
#include "fit/defaults.hpp"
#include "fit/outputs/combiners.hpp"
#include "fit/votes/filled_cells.hpp"
#include "model/densities/feature_sources.hpp"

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

bool is_store(const py::object& x) { return py::hasattr(x, "measure"); }

// Calls the methods `measure` and `take` of lindep._input.column_store.ColumnStore.
class PythonStore final : public ColumnStore {
 public:
  explicit PythonStore(py::object columns) : columns_(std::move(columns)) {}

  std::vector<Statistics> measure(std::span<const MeasuredRows> screens, Team& team) override {
    const py::gil_scoped_acquire locked;
    py::list described;
    for (const auto& [samples, groups] : screens) {
      described.append(py::make_tuple(to_array(samples.rows), to_array(samples.labels),
                                      samples.n_classes, to_array(samples.weights),
                                      Labels(ssize(groups), groups.data())));
    }
    const py::cpp_function progress([&team](double done) {
      team.announce("select", done);
      return team.out_of_time();
    });
    const auto values = columns_.attr("measure")(described, progress).cast<Array<float>>();
    std::vector<Statistics> all(screens.size(), Statistics(values.shape(1)));
    for (Index s = 0; s < ssize(all); ++s)
      std::copy_n(reinterpret_cast<const Statistic*>(values.data(s)), all[s].size(),
                  all[s].begin());
    return all;
  }

  MatrixView take(Positions columns) override {
    const py::gil_scoped_acquire locked;
    return taken_.emplace_back(columns_.attr("take")(Labels(ssize(columns), columns.data())))
        .view();
  }

 private:
  py::object columns_;
  std::deque<Matrix> taken_;
};

// The (columns, 4) statistics of one block, for a screen as PythonStore describes it.
Array<float> measure_block(const py::object& x, const Labels& rows, const Labels& labels,
                           Index n_classes, const Array<double>& weights, const Labels& groups) {
  const Matrix block(x);
  MeasuredRows screen{Samples(rows.size(), span_of(labels), n_classes, {}), span_of(groups)};
  std::tie(screen.samples.rows, screen.samples.weights) =
      std::pair(to_vector(rows), to_vector(weights));
  require(screen.samples.rows.back() < block.view().rows, "a block of X lacks some of its rows");
  Array<float> statistics({block.view().columns, Index{4}});
  auto* out = reinterpret_cast<Statistic*>(statistics.mutable_data());
  const py::gil_scoped_release unlocked;
  Team team;
  measure(block.view(), screen, out, team);
  return statistics;
}

// The data and the settings of one fit. Each method fills in a part.
class Job {
 public:
  Job(const py::object& x, const Layout& layout, const Labels& labels, const Weights& weights)
      : x_(is_store(x) ? py::none() : x),
        outside_(py::none()),
        store_(x),
        data_{x_.view(),
              layout,
              {x.attr("shape")[py::int_(0)].cast<Index>(), span_of(labels),
               ssize(layout.names.labels), weights ? span_of(*weights) : Values()}} {
    if (is_store(x))
      std::tie(data_.x.rows, data_.x.columns, data_.store) =
          std::tuple(labels.size(), ssize(layout.columns), &store_);
  }

  void set_fusion(const Path& path, std::string_view link, std::string_view solver,
                  std::optional<double> tol, const Weights& class_weight, bool balanced,
                  bool calibrate, const py::function& make_folds) {
    FusionOptions& fusion = settings_.fusion;
    fusion.path.clear();
    for (const auto& [nu, max_deviation] : path) fusion.path.push_back({nu, max_deviation});
    if (link != "auto") fusion.link = parse<Link>("link", link);
    solver_ = parse<SolverName>("solver", solver);
    fusion.tolerance = tol;
    if (class_weight) fusion.class_weights = to_vector(*class_weight);
    fusion.balanced = balanced;
    settings_.calibrate = calibrate;
    if (settings_.runs_folds()) data_.folds = to_splits(make_folds().cast<Splits>());
  }

  void set_densities(const py::object& bandwidth, std::string_view kernel,
                     std::optional<double> shrinkage, std::optional<bool> leave_one_out, bool exact,
                     std::optional<bool> ranks, std::optional<bool> hold,
                     std::optional<bool> centre, std::optional<bool> signed_weights) {
    const bool is_rule = py::isinstance<py::str>(bandwidth);
    const DensityOptions density{
        is_rule ? parse<Bandwidth>("bandwidth", bandwidth.cast<std::string>()) : Bandwidth::given,
        is_rule ? Vector() : to_vector(Array<double>(bandwidth)),
        parse<Kernel>("kernel", kernel),
        shrinkage,
        leave_one_out,
        exact,
        ranks,
        hold,
        centre};
    settings_.method = FeatureSettings{density, signed_weights};
  }

  void set_members(const Indices& outside_views, Indices pooled_views, const Splits& splits,
                   std::string_view combiner, Index max_centres) {
    for (const Index view : outside_views) data_.outside_members.push_back({view, {}});
    data_.splits = to_splits(splits);
    settings_.method =
        MemberSettings{std::move(pooled_views), parse<Combiner>("combiner", combiner), max_centres};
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
      int only_class, std::optional<Index> max_sources) {
    auto& blend = settings_.method.emplace<BlendSettings>(BlendSettings{{}, max_sources});
    for (const auto& [kind, n_columns, weight] : sources) {
      blend.outputs.push_back({parse<OutputKind>("kind", kind),
                               n_columns == 1 ? std::optional(only_class) : std::nullopt, weight});
    }
  }

  void set_selection(std::optional<Index> max_features, const Labels& groups) {
    settings_.max_features = max_features;
    data_.groups = to_vector(groups);
  }

  void set_sums(Index n_rows) {
    require(data_.x.rows > data_.samples.n_classes, "X lacks the classes' sums");
    data_.n_summed = n_rows;
  }

  void set_priors(std::string_view priors) {
    settings_.method = PosteriorSettings{parse<SourcePriors>("source_priors", priors)};
  }

  void check(const Control& control) const {
    control.run([&](Team& team) { check_fit(data_, with_solver(control), team); });
  }

  void check_outputs(const Control& control) const {
    control.run([&](Team& team) { check_column_order(data_, settings_, team); });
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
    const Index n = data_.samples.n_classes;
    return py::make_tuple(std::move(model), figures, name_of(result.status_of_folds),
                          to_array(result.held_out, {ssize(result.held_out) / n, n}));
  }

  // For tests and benchmarks. Folds walk a path too, but keep no model.
  [[nodiscard]] std::vector<Predictor> fit_path(const Control& control, bool vertex) const {
    return control.run([&](Team& team) {
      FitSettings settings = with_solver(control);
      settings.fusion.route.vertex = vertex;
      std::vector<Predictor> models;
      for (FittedModel& model : lindep::fit_path(data_, settings, team))
        models.emplace_back(std::move(model));
      return models;
    });
  }

  [[nodiscard]] py::tuple fit_posteriors(const Control& control, bool wants_posteriors) const {
    std::optional<Array<double>> posteriors;
    if (wants_posteriors)
      posteriors = new_array({data_.x.rows, data_.x.columns, data_.samples.n_classes},
                             "Use fewer rows or features.");
    Predictor model =
        control.run([&, out = posteriors ? posteriors->mutable_data() : nullptr](Team& team) {
          const auto sources = std::make_shared<FeatureSources>(
              lindep::fit_posteriors(data_, settings_, out, team), Link::linear);
          return Predictor({Fusion::sum_rule({sources}, data_.samples.n_classes), data_.layout});
        });
    return py::make_tuple(std::move(model), posteriors);
  }

  [[nodiscard]] py::tuple fit_members(const Control& control) const {
    auto [model, held_out] =
        control.run([&](Team& team) { return fit_members_alone(data_, settings_, team); });
    const std::vector<Index> shape{data_.x.rows, model.fusion.n_sources(), data_.samples.n_classes};
    return py::make_tuple(Predictor(std::move(model)), Array<double>(shape, held_out.data()));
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
  PythonStore store_;
  TrainingData data_;
  FitSettings settings_{PosteriorSettings{}};
  SolverName solver_ = SolverName::highs;
};

}  // namespace

void bind_fit(py::module_& module) {
  module.attr("all_features") = kAllFeatures;
  module.attr("sparse_fill") = defaults::kSparseFill;
  module.def("measure", measure_block);
  module.def("cell_mass", py::vectorize(cell_mass));
  module.def("require_memory", require_memory);
#ifdef LINDEP_ABLATION
  // Turns off one rule, and returns those that the fits since the last call have met.
  module.def("ablate", [](std::string name) {
    ablation.rule_that_is_off = std::move(name);
    return std::exchange(ablation.rules_met, {});
  });
#endif
  py::class_<Job>(module, "Job")
      .def(py::init<const py::object&, const Layout&, const Labels&, const Weights&>())
      .def("set_fusion", &Job::set_fusion, py::kw_only(), "path"_a, "link"_a, "solver"_a, "tol"_a,
           "class_weight"_a, "balanced"_a, "calibrate"_a, "make_folds"_a)
      .def("set_densities", &Job::set_densities, py::kw_only(), "bandwidth"_a, "kernel"_a,
           "shrinkage"_a, "leave_one_out"_a, "exact"_a, "ranks"_a, "hold"_a, "centre"_a,
           "signed_weights"_a)
      .def("set_members", &Job::set_members, py::kw_only(), "outside_views"_a, "pooled_views"_a,
           "splits"_a, "combiner"_a, "max_centres"_a = 0)
      .def("set_outside", &Job::set_outside)
      .def("set_outputs", &Job::set_outputs)
      .def("set_sums", &Job::set_sums)
      .def("set_priors", &Job::set_priors)
      .def("check", &Job::check)
      .def("check_outputs", &Job::check_outputs)
      .def("fit", &Job::fit)
      .def("fit_path", &Job::fit_path)
      .def("fit_posteriors", &Job::fit_posteriors)
      .def("fit_members", &Job::fit_members)
      .def("set_selection", &Job::set_selection, py::kw_only(), "max_features"_a, "groups"_a)
      .def("assemble", &Job::assemble);
}

}  // namespace lindep::bindings
