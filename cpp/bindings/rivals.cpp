// The compiled parts of the rival methods and of the paper's analysis.
#include "convert.hpp"
#include "rivals/boosting.hpp"
#include "rivals/distance_correlation.hpp"

namespace lindep::bindings {
namespace {

LinearProgram assemble_boosting(const Array<double>& scores, const Labels& labels,
                                const Array<double>& costs, double budget, const Array<bool>& rows,
                                const Array<bool>& weights, const Control& control) {
  const Boosting problem{.scores = span_of(scores),
                         .labels = span_of(labels),
                         .costs = span_of(costs),
                         .budget = budget,
                         .n_classes = scores.shape(2),
                         .rows = span_of(rows),
                         .weights = span_of(weights)};
  return control.run([&](Team& team) { return assemble(problem, team); });
}

Array<double> correlations(const Array<double>& columns, const Indices& widths, bool bias_corrected,
                           const Control& control) {
  const Values values = span_of(columns);
  const Index n = columns.shape(1);
  const Vector squares = control.run([&](Team& team) {
    return squared_distance_correlations(values, n, widths, bias_corrected, team);
  });
  return to_array(squares, {ssize(widths), ssize(widths)});
}

}  // namespace

void bind_rivals(py::module_& module) {
  using py::literals::operator""_a;
  module.def("assemble_boosting", assemble_boosting, "scores"_a, "labels"_a, "costs"_a, "budget"_a,
             "rows"_a, "weights"_a, "control"_a);
  module.def("squared_distance_correlations", correlations, "columns"_a, "widths"_a,
             "bias_corrected"_a, "control"_a);
}

}  // namespace lindep::bindings
