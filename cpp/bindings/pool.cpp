#include "api/pool.hpp"

#include "convert.hpp"
#include "format/pool.hpp"

namespace lindep::bindings {
namespace {

Indices to_indices(py::handle values) {
  const auto array = values.cast<Labels>();
  return {array.data(), array.data() + array.size()};
}

py::tuple fit_members(const py::object& x, const Labels& labels, Index n_classes,
                      const Weights& weights, const py::list& views, const py::object& categorical,
                      const py::object& groups, const py::list& splits, Index max_centres,
                      const Control& control) {
  PoolOptions options{{}, to_indices(categorical), to_indices(groups), {}, max_centres};
  for (const py::handle view : views) options.views.push_back(to_indices(view));
  for (const py::handle split : splits)
    options.splits.push_back({to_indices(split[py::int_(0)]), to_indices(split[py::int_(1)])});
  const Matrix matrix(x);
  const Samples samples = samples_of(matrix, labels, n_classes, weights);
  Array<double> held_out =
      new_array({matrix.view().rows, pool_size(ssize(options.views)), n_classes});
  double* out = held_out.mutable_data();
  const auto pool =
      control.run([&](Team& team) { return fit_pool(matrix.view(), samples, options, out, team); });
  return py::make_tuple(std::const_pointer_cast<Pool>(pool), held_out);
}

Array<double> evaluate(const Pool& pool, const py::object& x, const Control& control,
                       bool joint_terms) {
  const Matrix matrix(x);
  std::vector<Index> shape{matrix.view().rows, ssize(pool.members), pool.n_classes()};
  if (joint_terms)
    shape = {shape[0], std::ranges::count(pool.members, Pool::kJoint, &Pool::Member::view),
             ssize(pool.views), shape[2]};
  Array<double> result = new_array(shape);
  double* out = result.mutable_data();
  control.run([&](Team& team) {
    (pool.*(joint_terms ? &Pool::joint_terms : &Pool::probabilities))(matrix.view(), out, team);
  });
  return result;
}

}  // namespace

void bind_pool(py::module_& module) {
  using py::literals::operator""_a;
  py::class_<Pool, std::shared_ptr<Pool>>(module, "Pool")
      .def(py::init([](std::string_view saved) {
             return std::const_pointer_cast<Pool>(format::decode_pool(saved));
           }),
           "saved"_a)
      .def("__reduce__",
           [](const Pool& pool) {
             return py::make_tuple(py::type::of<Pool>(),
                                   py::make_tuple(py::bytes(format::encode(pool))));
           })
      .def_property_readonly("members",
                             [](const Pool& pool) {
                               py::list members;
                               for (const Pool::Member& member : pool.members)
                                 members.append(py::make_tuple(member.view, name_of(member.shape),
                                                               member.temperature));
                               return members;
                             })
      .def_property_readonly("joint_weights",
                             [](const Pool& pool) {
                               Vector weights;
                               for (const Pool::View& view : pool.views)
                                 weights.push_back(view.joint_weight);
                               return to_array(weights);
                             })
      .def("evaluate", evaluate, "X"_a, "control"_a, "joint_terms"_a = false)
      .def(
          "importances",
          [](const Pool& pool, const Array<double>& factors) {
            require(factors.size() == ssize(pool.members), "each member needs a factor");
            return to_array(pool.column_importances(span_of(factors)));
          },
          "factors"_a);
  module.def("fit_pool", fit_members, "X"_a, "labels"_a, "n_classes"_a, "sample_weight"_a,
             py::kw_only(), "views"_a, "categorical"_a, "groups"_a, "splits"_a, "max_centres"_a = 0,
             "control"_a);
}

}  // namespace lindep::bindings
