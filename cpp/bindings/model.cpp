// The handle of a fitted model: its predictions, its attributes and its file.
#include "model/file/model.hpp"

#include <pybind11/stl/filesystem.h>

#include "convert.hpp"
#include "model/densities/feature_sources.hpp"
#include "model/file/file.hpp"
#include "model/levels/spelling.hpp"
#include "model/members/members.hpp"
#include "model/report.hpp"
#include "model/votes/by_column.hpp"
#include "model/votes/votes.hpp"

namespace lindep::bindings {
namespace {

using py::literals::operator""_a;

// A method that writes an array of `shape(rows)`.
template <class T = double, class... Settings>
auto prediction(auto method, auto shape) {
  return [=](const Predictor& model, const py::object& x, const py::object& outside,
             const Control& control, Settings... settings) {
    const Matrix features(x);
    const Matrix logits(outside);
    Array<T> result = new_array<T>(shape(model.model(), features.view().rows));
    T* out = result.mutable_data();
    control.run([&](Team& team) {
      (model.*method)({features.view(), logits.view()}, settings..., out, team);
    });
    return result;
  };
}

std::vector<Index> by_row(const FittedModel& /*model*/, Index rows) { return {rows}; }
std::vector<Index> by_class(const FittedModel& model, Index rows) {
  return {rows, model.fusion.n_classes};
}
std::vector<Index> by_source(const FittedModel& model, Index rows) {
  return {rows, model.fusion.n_sources(), model.fusion.n_classes};
}
std::vector<Index> by_view(const FittedModel& model, Index rows) {
  require(is_lfdm(model.fusion), "only LFDM is summed by view alone");
  return {rows, model.layout.n_views(), model.fusion.n_classes};
}

template <Predictor::Owner kOwner>
py::tuple explain(const Predictor& model, const py::object& x, const py::object& outside,
                  const Control& control) {
  const Matrix features(x);
  const Matrix logits(outside);
  const Index rows = features.view().rows;
  const Layout& layout = model.model().layout;
  const Index n_owners =
      kOwner == Predictor::Owner::view ? layout.n_views() : ssize(layout.columns);
  Array<double> terms = new_array(by_source(model.model(), rows));
  Array<double> sums = new_array({rows, n_owners, model.fusion().n_classes});
  control.run([&, terms = terms.mutable_data(), sums = sums.mutable_data()](Team& team) {
    model.explain({features.view(), logits.view()}, terms, kOwner, sums, team);
  });
  return py::make_tuple(terms, sums);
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

// What the sources are and, for members, what fuses them.
py::tuple methods(const Predictor& model) {
  const Fusion& fusion = model.fusion();
  if (is_lfdm(fusion)) return py::make_tuple("features", "features");
  const auto* members = fusion.sources_as<MemberSources>();
  const Outputs& reader = members != nullptr ? members->reader() : *fusion.sources_as<Outputs>();
  const char* method = reader.as_posteriors() ? "posteriors" : "outputs";
  return py::make_tuple(members != nullptr ? "members" : method,
                        name_of(reader.as_posteriors() ? Combiner::lcdm : Combiner::blend));
}

// Classes by the sources or the columns that are read.
Array<double> by_class_first(const Predictor& model, const Vector& values) {
  return to_array(values, {model.fusion().n_classes, ssize(values) / model.fusion().n_classes});
}

py::tuple explain_cells(const Predictor& model, const py::object& x, const Control& control) {
  const Matrix features(x);
  const CellTerms cells =
      control.run([&](Team& team) { return cell_terms(model, features.view(), team); });
  return py::make_tuple(to_array(cells.rows), to_array(cells.columns),
                        to_array(cells.lines, {ssize(cells.rows), model.fusion().n_classes}));
}

// Votes that blend both links have no one link.
std::string_view link_of(const Predictor& model) {
  const auto* votes = model.fusion().sources_as<Votes>();
  if (votes == nullptr) return name_of(model.fusion().link);
  return votes->link ? name_of(*votes->link) : "auto";
}

py::list outputs_of(const Predictor& model) {
  py::list all;
  if (const auto* outputs = model.fusion().sources_as<Outputs>()) {
    for (const auto& source : outputs->sources())
      all.append(py::make_tuple(name_of(source.kind), source.n_columns));
  }
  return all;
}

py::list described_members(const Predictor& model) {
  py::list all;
  for (const auto& member : describe_members(model.fusion()))
    all.append(py::make_tuple(member.view, member.temperature));
  return all;
}

template <class T>
auto field(T Fusion::* member) {
  return [member](const Predictor& model) { return model.fusion().*member; };
}

// OSError picks its subclass by the number.
void raise_os_error(std::exception_ptr raised) {  // NOLINT(performance-unnecessary-value-param)
  try {
    if (raised) std::rethrow_exception(raised);
  } catch (const std::filesystem::filesystem_error& error) {
    const py::str path(py::cast(error.path1()));
    py::set_error(PyExc_OSError,
                  py::make_tuple(error.code().value(), error.code().message(), path));
  }
}

// The labels come as a list of one Python type, which alone does not tell int64 from uint64.
Layout make_layout(Index n_inputs, const Array<std::int32_t>& columns, const py::list& labels,
                   bool is_unsigned, std::vector<std::string> inputs,
                   std::vector<std::string> sources, const py::dict& views, Levels levels,
                   const std::map<std::int32_t, std::string>& times) {
  Layout layout{n_inputs,
                to_vector(columns),
                {{}, std::move(sources), {}, std::move(levels), std::move(inputs)}};
  for (const py::handle label : labels) {
    layout.names.labels.push_back(py::isinstance<py::bool_>(label) ? Label(label.cast<bool>())
                                  : is_unsigned ? Label(label.cast<std::uint64_t>())
                                                : label.cast<Label>());
  }
  for (const auto& [name, own] : views) {
    NamedView& view = layout.named_views.emplace_back(NamedView{name.cast<std::string>(), {}});
    if (py::hasattr(own, "start")) {  // A range.
      view.columns.runs = {
          {own.attr("start").cast<std::int32_t>(), static_cast<std::int32_t>(py::len(own))}};
    } else {
      view.columns = Runs::of(span_of(own.cast<Array<std::int32_t>>()));
    }
  }
  for (const auto& [column, time] : times) layout.names.times[column] = parse<Time>("times", time);
  return layout;
}

void bind_layout(py::module_& module) {
  py::class_<Layout>(module, "Layout")
      .def(py::init(&make_layout), "n_inputs"_a, "columns"_a, "labels"_a, "unsigned"_a, "inputs"_a,
           "sources"_a, "views"_a, "levels"_a, "times"_a)
      .def_readonly("n_inputs", &Layout::n_inputs)
      .def_property_readonly("columns", [](const Layout& self) { return to_array(self.columns); })
      .def_property_readonly("labels", [](const Layout& self) { return self.names.labels; })
      .def_property_readonly("inputs", [](const Layout& self) { return self.names.inputs; })
      .def_property_readonly("sources", [](const Layout& self) { return self.names.sources; })
      .def_property_readonly("levels", [](const Layout& self) { return self.names.levels; })
      .def_property_readonly("times",
                             [](const Layout& self) {
                               py::dict times;
                               for (const auto& [column, time] : self.names.times)
                                 times[py::int_(column)] = name_of(time);
                               return times;
                             })
      .def_property_readonly("views", [](const Layout& self) {
        py::dict views;
        const py::object range = py::module_::import("builtins").attr("range");
        for (const auto& [name, own] : self.named_views) {
          const auto [first, length] = own.runs.front();
          views[py::str(name)] =
              own.runs.size() == 1 ? range(first, Index{first} + length) : to_array(own.columns());
        }
        return views;
      });
}

}  // namespace

void bind_model(py::module_& module) {
  py::register_local_exception_translator(raise_os_error);
  module.attr("report_fields") = py::tuple(to_dict({}));
  module.def("usual_spelling", [](const py::bytes& text) {
    return py::bytes(usual_spelling(std::string_view(text)));
  });
  module.def("replace_file", format::replace_file, py::call_guard<py::gil_scoped_release>());
  bind_layout(module);
  py::class_<Predictor>(module, "Model")
      .def(py::init([](std::string_view saved) { return Predictor(format::decode(saved)); }),
           "saved"_a)
      .def_static("load",
                  [](const std::filesystem::path& path) {
                    const py::gil_scoped_release unlocked;
                    return Predictor(format::decode(format::read_file(path)));
                  })
      .def("save",
           [](const Predictor& self, const std::filesystem::path& path, const Metadata& metadata) {
             const py::gil_scoped_release unlocked;
             format::replace_file(path, format::encode(self.model(), metadata));
           })
      .def("to_bytes",
           [](const Predictor& self, const Metadata& metadata) {
             return py::bytes(format::encode(self.model(), metadata));
           })
      .def("combiner", [](const Predictor& self) { return Predictor(combiner_of(self.model())); })
      .def("scores", prediction(&Predictor::scores, by_class))
      .def("probabilities", prediction(&Predictor::probabilities, by_class))
      .def("labels", prediction<std::int32_t>(&Predictor::labels, by_row))
      .def("prediction_sets",
           prediction<std::uint8_t, double>(&Predictor::prediction_sets, by_class))
      .def("novelty", prediction(&Predictor::novelty, by_row))
      .def("log_likelihood_ratios", prediction(&Predictor::log_likelihood_ratios, by_row))
      .def("source_probabilities", prediction(&Predictor::source_probabilities, by_source))
      .def("explain", explain<Predictor::Owner::view>)
      .def("contributions", prediction(&Predictor::contributions, by_view))
      .def("explain_cells", explain_cells)
      .def("favoured_classes", [](const Predictor& self,
                                  Index column) { return favoured_classes(self.fusion(), column); })
      .def("explain_columns", explain<Predictor::Owner::column>)
      .def_property_readonly("layout",
                             [](const Predictor& self) -> auto& { return self.model().layout; })
      .def_property_readonly("metadata",
                             [](const Predictor& self) { return self.model().metadata; })
      .def_property_readonly("importances",
                             [](const Predictor& self) {
                               const Importances& own = self.model().importances;
                               return py::make_tuple(own.n_inputs, to_array(own.columns),
                                                     to_array(own.shares));
                             })
      .def_property_readonly("n_sources",
                             [](const Predictor& self) { return self.fusion().n_sources(); })
      .def_property_readonly("methods", methods)
      .def_property_readonly("outputs", outputs_of)
      .def_property_readonly("members", described_members)
      .def_property_readonly("weights",
                             [](const Predictor& self) {
                               return by_class_first(self, weights_by_column(self.model()));
                             })
      .def_property_readonly(
          "intercept", [](const Predictor& self) { return to_array(self.fusion().intercepts()); })
      .def_property_readonly("link", link_of)
      .def_property_readonly(
          "dense_columns",
          [](const Predictor& self) { return to_array(dense_columns(self.fusion())); })
      .def_property_readonly("has_votes",
                             [](const Predictor& self) { return !votes_of(self.fusion()).empty(); })
      .def_property_readonly("source_weights", field(&Fusion::source_weights))
      .def_property_readonly("temperature", field(&Fusion::temperature))
      .def_property_readonly("margin", field(&Fusion::margin))
      .def_property_readonly("nu", field(&Fusion::nu))
      .def_property_readonly("max_deviation", field(&Fusion::max_deviation))
      .def_property_readonly("report",
                             [](const Predictor& self) { return to_dict(self.fusion().report); })
      .def_property_readonly("bandwidths",
                             [](const Predictor& self) {
                               return by_class_first(self, bandwidths_by_column(self.model()));
                             })
      .def_property_readonly("on_ranks",
                             [](const Predictor& self) {
                               return std::ranges::any_of(densities_of(self.fusion()),
                                                          &Densities::on_ranks);
                             })
      .def_property_readonly("n_fallbacks", [](const Predictor& self) {
        return densities_of(self.fusion()).at(0)->n_fallbacks;
      });
}

}  // namespace lindep::bindings
