// Model files. A file has a source for each column of X, whereas an estimator's model has one only
// for the columns that are in a view. In Python a pool and its combiner are two objects.
#include <pybind11/stl/filesystem.h>

#include "api/pool.hpp"
#include "convert.hpp"
#include "format/file.hpp"
#include "format/model.hpp"
#include "fusion/predictor.hpp"
#include "fusion/rearrange.hpp"

namespace lindep::bindings {
namespace {

using Views = std::vector<std::pair<std::string, Indices>>;

// The columns that are in a view, ascending; all of them, if there are no views.
Indices used_columns(const std::vector<View>& views, Index n_columns) {
  std::vector<bool> is_used(n_columns, views.empty());
  for (const View& view : views) {
    for (const Index k : view.columns) is_used.at(k) = true;
  }
  Indices used;
  for (std::int32_t k = 0; k < n_columns; ++k) {
    if (is_used[k]) used.push_back(k);
  }
  return used;
}

// The labels come as a list of one Python type, which alone does not tell int64 from uint64.
Label to_label(py::handle label, bool is_unsigned) {
  if (py::isinstance<py::bool_>(label)) return label.cast<bool>();
  if (is_unsigned) return label.cast<std::uint64_t>();
  return label.cast<Label>();
}

void save(const std::filesystem::path& path, const Predictor& model, Index n_columns,
          const py::list& labels, bool is_unsigned, std::vector<std::string> sources,
          const Views& views, const format::Metadata& metadata, Levels levels, const Pool* pool) {
  Names names{{}, std::move(sources), {}, std::move(levels)};
  for (const py::handle label : labels) names.labels.push_back(to_label(label, is_unsigned));
  for (const auto& [name, columns] : views) names.views.push_back({name, columns});
  const py::gil_scoped_release unlocked;
  const Indices used = used_columns(names.views, n_columns);
  if (pool != nullptr) {
    require(ssize(used) == pool->n_inputs, "the views do not match the pool");
    const auto moved = std::make_shared<Pool>(pool->with_columns(used, n_columns));
    return format::replace_file(
        path, format::encode(behind_pool(model.fusion(), moved), names, metadata));
  }
  require(ssize(used) == model.fusion().n_sources(), "the views do not match the model");
  Indices from(n_columns, -1);
  for (std::int32_t k = 0; k < ssize(used); ++k) from[used[k]] = k;
  format::replace_file(path, format::encode(with_sources(model.fusion(), from), names, metadata));
}

auto load(const std::filesystem::path& path) {
  const py::gil_scoped_release unlocked;
  auto [fusion, names, metadata] = format::decode_model(format::read_file(path));
  const Index n_columns = fusion.pool ? fusion.n_inputs() : fusion.n_sources();
  const Indices used = used_columns(names.views, n_columns);
  std::shared_ptr<Pool> pool;
  if (fusion.pool) {
    Indices places(n_columns, -1);
    scatter(up_to(ssize(used)), used, places);
    pool = std::make_shared<Pool>(
        std::exchange(fusion.pool, nullptr)->with_columns(places, ssize(used)));
    fusion.importances.clear();
  } else {
    fusion = with_sources(std::move(fusion), used);
  }
  Views views;
  for (View& view : names.views) views.emplace_back(std::move(view.name), std::move(view.columns));
  return std::tuple(Predictor(std::move(fusion)), n_columns, std::move(names.labels),
                    std::move(names.sources), std::move(views), std::move(metadata),
                    std::move(names.levels), pool);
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

}  // namespace

void bind_storage(py::module_& module) {
  using py::literals::operator""_a;
  py::register_local_exception_translator(raise_os_error);
  module.def("save", save, "path"_a, "model"_a, "n_columns"_a, "labels"_a, "unsigned"_a,
             "sources"_a, "views"_a, "metadata"_a, "levels"_a, "pool"_a = nullptr);
  module.def("load", load, "path"_a);
}

}  // namespace lindep::bindings
