// lindep/lindep.h, on top of the public C++ classes.
#include <algorithm>
#include <array>
#include <new>

#include "base/support.hpp"
#include "library/names.hpp"
#include "lindep/lindep.h"
#include "lindep/model.hpp"

struct LindepModel {
  explicit LindepModel(const lindep::Model& loaded) : model(loaded), views(model.view_names()) {
    for (const lindep::Label& label : model.names().labels)
      classes.push_back(lindep::to_string(label));
  }

  lindep::Model model;
  std::vector<std::string> classes, views;
};

struct LindepScratch {
  lindep::Scratch scratch;
};

namespace lindep {
namespace {

// Of a fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 1024> last_error{};

LindepStatus fail(LindepStatus status, std::string_view cause) {
  std::size_t size = std::min(cause.size(), last_error.size() - 1);
  const auto is_inside_character = [&] {
    return size < cause.size() && (cause[size] & 0xC0) == 0x80;
  };
  while (size > 0 && is_inside_character()) --size;
  last_error[cause.copy(last_error.data(), size)] = '\0';
  return status;
}

LindepStatus guarded(Callback<> work) noexcept try {
  work();
  return LINDEP_OK;
} catch (const std::invalid_argument& error) {
  return fail(LINDEP_INVALID, error.what());
} catch (const std::filesystem::filesystem_error& error) {
  return fail(LINDEP_FILE_ERROR, error.what());
} catch (const std::length_error& error) {
  return fail(LINDEP_TOO_LARGE, error.what());
} catch (const std::bad_alloc&) {
  return fail(LINDEP_TOO_LARGE, "out of memory");
} catch (const std::exception& error) {
  return fail(LINDEP_FAILED, error.what());
} catch (...) {
  return fail(LINDEP_FAILED, "an unknown failure");
}

template <class T>
T* given(T* pointer, const char* name) {
  require(pointer != nullptr, "the argument '", name, "' is null");
  return pointer;
}

const Model& model_of(const LindepModel* handle) { return given(handle, "model")->model; }

// Columns without names have an empty list.
const std::vector<std::string>& names_in(const LindepModel* handle, int list) {
  const Names& names = model_of(handle).names();
  require(LINDEP_INPUTS <= list && list <= LINDEP_VIEWS,
          "the list must be LINDEP_INPUTS, LINDEP_CLASSES or LINDEP_VIEWS, but is ", list);
  if (list == LINDEP_INPUTS) return names.inputs;
  return list == LINDEP_CLASSES ? handle->classes : handle->views;
}

Index length_of(const LindepModel* handle, int list) {
  return list == LINDEP_INPUTS ? model_of(handle).n_inputs() : ssize(names_in(handle, list));
}

std::int32_t among(Index count, std::int64_t position, const char* what) {
  require(0 <= position && position < count, "there is no ", what, " ", position, " among ", count);
  return static_cast<std::int32_t>(position);
}

std::int32_t column_in(const LindepModel* handle, std::int64_t column) {
  return among(model_of(handle).n_inputs(), column, "column");
}

std::span<const std::string> levels_in(const LindepModel* handle, std::int64_t column) {
  const Levels& levels = model_of(handle).names().levels;
  const auto entry = levels.find(column_in(handle, column));
  return entry != levels.end() ? entry->second : std::span<const std::string>();
}

template <class Value>
MatrixView matrix_of(const LindepRows& rows) {
  const auto* values = static_cast<const Value*>(rows.values);
  if (rows.index_type == 0 && rows.starts == nullptr && rows.indices == nullptr)
    return row_major(values, rows.n_rows, rows.n_columns);
  const auto sparse = [&]<class Integer>(Integer) {
    return csr(values, static_cast<const Integer*>(rows.indices),
               static_cast<const Integer*>(rows.starts), rows.n_rows, rows.n_columns);
  };
  require(rows.index_type == LINDEP_INT32 || rows.index_type == LINDEP_INT64,
          "index_type must be LINDEP_INT32 or LINDEP_INT64, but is ", rows.index_type);
  return rows.index_type == LINDEP_INT32 ? sparse(std::int32_t{}) : sparse(std::int64_t{});
}

MatrixView view_of(const LindepRows& rows) {
  require(rows.value_type == LINDEP_FLOAT || rows.value_type == LINDEP_DOUBLE,
          "value_type must be LINDEP_FLOAT or LINDEP_DOUBLE, but is ", rows.value_type);
  return rows.value_type == LINDEP_FLOAT ? matrix_of<float>(rows) : matrix_of<double>(rows);
}

LindepStatus predict(auto method, const LindepModel* handle, const LindepRows& rows,
                     LindepScratch* scratch, auto... arguments) {
  return guarded([&] {
    Control control;
    if (scratch != nullptr) control.scratch = &scratch->scratch;
    (model_of(handle).*method)(view_of(rows), arguments..., control);
  });
}

}  // namespace
}  // namespace lindep

using namespace lindep;

const char* lindep_last_error(void) { return last_error.data(); }
const char* lindep_version(void) { return LINDEP_VERSION; }

LindepStatus lindep_load(const char* path, LindepModel** model) {
  return guarded([&] {
    *given(model, "model") = nullptr;
    *model = new LindepModel(Model::load(reinterpret_cast<const char8_t*>(given(path, "path"))));
  });
}

LindepStatus lindep_from_bytes(const void* bytes, size_t size, LindepModel** model) {
  return guarded([&] {
    *given(model, "model") = nullptr;
    *model =
        new LindepModel(Model::from_bytes({static_cast<const char*>(given(bytes, "bytes")), size}));
  });
}

void lindep_free(LindepModel* model) { delete model; }

LindepStatus lindep_count(const LindepModel* model, int list, int64_t* count) {
  return guarded([&] { *given(count, "count") = length_of(model, list); });
}

LindepStatus lindep_name(const LindepModel* model, int list, int64_t position, const char** name) {
  return guarded([&] {
    const Index at = among(length_of(model, list), position, "position");
    const auto& names = names_in(model, list);
    *given(name, "name") = names.empty() ? "" : names[at].c_str();
  });
}

LindepStatus lindep_find(const LindepModel* model, int list, const char* name, int64_t* position) {
  return guarded([&] {
    const char* what = list == LINDEP_INPUTS ? "column" : list == LINDEP_CLASSES ? "class" : "view";
    *given(position, "position") = find_name(names_in(model, list), given(name, "name"), what);
  });
}

LindepStatus lindep_describe(const LindepModel* model, int64_t column, LindepColumn* description) {
  return guarded([&] {
    const std::int32_t at = column_in(model, column);
    const Names& names = model->model.names();
    std::int32_t kind = names.levels.contains(at) ? LINDEP_LEVEL : LINDEP_NUMBER;
    if (const auto time = names.times.find(at); time != names.times.end())
      kind = time->second == Time::date ? LINDEP_DATE : LINDEP_DURATION;
    const bool is_read = index_of(at, model->model.columns_read()) >= 0;
    *given(description, "description") = {kind, is_read ? 1 : 0, ssize(levels_in(model, at))};
  });
}

LindepStatus lindep_level_name(const LindepModel* model, int64_t column, int64_t code,
                               const char** name) {
  return guarded([&] {
    const auto levels = levels_in(model, column);
    *given(name, "name") = levels[among(ssize(levels), code, "level")].c_str();
  });
}

LindepStatus lindep_to_number(const LindepModel* model, int64_t column, const char* text,
                              double* number) {
  return guarded([&] {
    *given(number, "number") =
        to_number(model_of(model).names(), column_in(model, column), given(text, "text"));
  });
}

LindepStatus lindep_new_scratch(const LindepModel* model, LindepScratch** scratch) {
  return guarded([&] {
    *given(scratch, "scratch") = nullptr;
    *scratch = new LindepScratch{Scratch(model_of(model))};
  });
}

void lindep_free_scratch(LindepScratch* scratch) { delete scratch; }

LindepStatus lindep_labels(const LindepModel* model, LindepRows rows, int32_t* out,
                           LindepScratch* scratch) {
  return predict(&Model::label_positions, model, rows, scratch, out);
}

LindepStatus lindep_scores(const LindepModel* model, LindepRows rows, double* out,
                           LindepScratch* scratch) {
  return predict(&Model::scores, model, rows, scratch, out);
}

LindepStatus lindep_probabilities(const LindepModel* model, LindepRows rows, double* out,
                                  LindepScratch* scratch) {
  return predict(&Model::probabilities, model, rows, scratch, out);
}

LindepStatus lindep_prediction_sets(const LindepModel* model, LindepRows rows, double coverage,
                                    uint8_t* out, LindepScratch* scratch) {
  return predict(&Model::prediction_sets, model, rows, scratch, coverage, out);
}

LindepStatus lindep_novelty(const LindepModel* model, LindepRows rows, double* out,
                            LindepScratch* scratch) {
  return predict(&Model::novelty, model, rows, scratch, out);
}

LindepStatus lindep_log_likelihood_ratios(const LindepModel* model, LindepRows rows, double* out,
                                          LindepScratch* scratch) {
  return predict(&Model::log_likelihood_ratios, model, rows, scratch, out);
}

LindepStatus lindep_contributions(const LindepModel* model, LindepRows rows, double* out) {
  return predict(&Model::contributions, model, rows, nullptr, out);
}

LindepStatus lindep_intercepts(const LindepModel* model, double* out) {
  return guarded([&] { std::ranges::copy(model_of(model).intercepts(), given(out, "out")); });
}
