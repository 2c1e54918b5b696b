#include "library/model.hpp"

#include <mutex>

#include "base/memory.hpp"
#include "library/input.hpp"
#include "model/file/file.hpp"
#include "model/file/model.hpp"
#include "model/outputs/outputs.hpp"
#include "model/predictor.hpp"
#include "model/votes/by_column.hpp"

namespace lindep {

namespace {

// What a call has of its own if it is given no scratch space: enough for the models without
// kernels.
constexpr Index kStackBytes = Index{64} * 1024;

constexpr Index kMostListedColumns = Index{1} << 24U;

// Not inlined, so that a call that has scratch space does not pay for this frame.
[[gnu::noinline]] void with_stack_memory(Callback<std::span<std::byte>> use) {
  alignas(64) std::array<std::byte, kStackBytes> memory;
  use(memory);
}

// Names a combiner's columns after their sources and classes. A column of labels has the classes
// for its levels.
Names with_columns(Names names, const Outputs& outputs) {
  std::vector<std::string> classes(names.labels.size());
  std::ranges::transform(names.labels, classes.begin(), to_string);
  for (Index k = 0; k < outputs.size(); ++k) {
    const Outputs::Source& source = outputs.sources()[k];
    if (source.kind == OutputKind::labels)
      names.levels[static_cast<std::int32_t>(source.first_column)] = classes;
    for (Index l = 0; l < source.n_columns && !names.sources.empty(); ++l)
      names.inputs.push_back(names.sources[k] + (source.n_columns > 1 ? ": " + classes[l] : ""));
  }
  return names;
}

}  // namespace

struct Model::Parts {
  explicit Parts(FittedModel model)
      : predictor(std::move(model)), names(predictor.model().layout.names) {
    const Layout& layout = predictor.model().layout;
    if (const auto* outputs = predictor.fusion().sources_as<Outputs>())
      names = with_columns(names, *outputs);
    if (is_lfdm(predictor.fusion())) names.sources = names.inputs;
    for (const NamedView& view : layout.named_views) names.views.push_back({view.name, {}});
    // A view far wider than the model lists only the columns that are read.
    const bool is_short =
        layout.n_inputs <= std::max(kMostListedColumns, 8 * ssize(layout.columns));
    const std::vector<Indices> positions = is_short ? std::vector<Indices>() : layout.views();
    for (Index v = 0; v < ssize(names.views); ++v)
      names.views[v].columns =
          is_short ? layout.named_views[v].columns.columns() : gather(layout.columns, positions[v]);
  }

  // LFDM is shown with a source for every input, and zero weights for those that it does not read.
  // That can be far larger than the model, so it is built only if it is asked for.
  const Vector& weights() const {
    const auto& [fusion, layout] = std::tie(predictor.fusion(), predictor.model().layout);
    if (!is_lfdm(fusion)) return fusion.weights;
    const std::scoped_lock lock(building);
    if (!all_weights.empty()) return all_weights;
    require_memory(static_cast<double>(fusion.n_classes * layout.n_inputs * sizeof(double)),
                   "A weight for every class and column", "Most are zero.");
    const Vector own = weights_by_column(predictor.model());
    all_weights.resize(fusion.n_classes * layout.n_inputs);
    for (Index e = 0, n = ssize(layout.columns); e < ssize(own); ++e)
      all_weights[e / n * layout.n_inputs + layout.columns[e % n]] = own[e];
    return all_weights;
  }

  void predict(auto method, const MatrixView& x, auto* out, const Control& control,
               auto... settings) const {
    require(out != nullptr || x.rows == 0, "the output buffer is null");
    check_features(x);
    const auto run = [&](std::span<std::byte> memory) {
      Arena arena(memory);
      Team team(control, &arena);
      (predictor.*method)({x}, settings..., out, team);
    };
    if (control.scratch == nullptr) return with_stack_memory(run);
    run(std::as_writable_bytes(std::span(control.scratch->lines_)));
  }

  Predictor predictor;
  Names names;
  mutable std::mutex building;
  mutable Vector all_weights;
};

// What a row takes from the arena depends on its storage, and on its values only in that gaps take
// more. So a trial of each storage measures it. The margin is for the line of scores that a label
// or a ratio comes from, and for the copy of a sparse row without the columns that are not read.
Scratch::Scratch(const Model& model) {
  const Predictor& predictor = model.parts_->predictor;
  Arena arena;
  Team team({}, &arena);
  Vector scores(model.n_classes());
  const double missing = NAN;
  const auto try_row = [&](const MatrixView& row) {
    predictor.scores({row}, scores.data(), team);
    if (!predictor.model().held_out.strangeness.empty())
      predictor.novelty({row}, scores.data(), team);
  };
  try_row({1, model.n_inputs(), Dense<double>{&missing, 0, 0}});
  if (const Indices& columns = model.columns_read(); predictor.reads_features()) {
    const Vector gaps(columns.size(), NAN);
    const Indices starts{0, static_cast<std::int32_t>(columns.size())};
    try_row(csr(gaps.data(), columns.data(), starts.data(), 1, model.n_inputs()));
  }
  const Index n_read = ssize(model.columns_read());
  const Index n_numbers = ssize(scores) + (n_read < model.n_inputs() ? 2 * n_read + 16 : 0);
  lines_.resize(ceil_div(arena.most_taken() + n_numbers * Index{sizeof(double)}, 64));
}

Model ModelFactory::make(FittedModel model) {
  return Model(std::make_shared<Model::Parts>(std::move(model)));
}

Model::Model(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

Model Model::load(const std::filesystem::path& path) { return from_bytes(format::read_file(path)); }

Model Model::from_bytes(std::string_view bytes) {
  return ModelFactory::make(format::decode(bytes));
}

void Model::save(const std::filesystem::path& path) const {
  format::replace_file(path, to_bytes());
}

std::string Model::to_bytes() const {
  return format::encode(parts_->predictor.model(), parts_->predictor.model().metadata);
}

void Model::label_positions(const MatrixView& x, std::int32_t* out, const Control& control) const {
  parts_->predict(&Predictor::labels, x, out, control);
}

void Model::scores(const MatrixView& x, double* out, const Control& control) const {
  parts_->predict(&Predictor::scores, x, out, control);
}

void Model::probabilities(const MatrixView& x, double* out, const Control& control) const {
  parts_->predict(&Predictor::probabilities, x, out, control);
}

void Model::prediction_sets(const MatrixView& x, double coverage, std::uint8_t* out,
                            const Control& control) const {
  parts_->predict(&Predictor::prediction_sets, x, out, control, coverage);
}

void Model::novelty(const MatrixView& x, double* out, const Control& control) const {
  parts_->predict(&Predictor::novelty, x, out, control);
}

void Model::log_likelihood_ratios(const MatrixView& x, double* out, const Control& control) const {
  parts_->predict(&Predictor::log_likelihood_ratios, x, out, control);
}

void Model::contributions(const MatrixView& x, double* out, const Control& control) const {
  parts_->predict(&Predictor::contributions, x, out, control);
}

std::vector<Label> Model::predict(const MatrixView& x, const Control& control) const {
  validate_structure(x);
  require_memory(static_cast<double>(x.rows) * (sizeof(Label) + 4), "The result",
                 "Pass fewer rows at a time.");
  Indices positions(x.rows);
  label_positions(x, positions.data(), control);
  return gather(names().labels, positions);
}

const Label& Model::best_label(const double* scores) const {
  require(scores != nullptr, "the scores are null");
  return names().labels[std::max_element(scores, scores + n_classes()) - scores];
}

Index Model::n_classes() const { return parts_->predictor.fusion().n_classes; }
Index Model::n_sources() const {
  const Fusion& fusion = parts_->predictor.fusion();
  return is_lfdm(fusion) ? n_inputs() : fusion.n_sources();
}
Index Model::n_inputs() const { return parts_->predictor.model().layout.n_inputs; }
const Names& Model::names() const { return parts_->names; }
const Indices& Model::columns_read() const { return parts_->predictor.model().layout.columns; }

std::vector<std::string> Model::view_names() const {
  const Layout& layout = parts_->predictor.model().layout;
  const bool has_views = parts_->predictor.reads_features();
  if (!has_views && !layout.names.sources.empty()) return layout.names.sources;
  std::vector<std::string> all(has_views ? layout.n_views() : n_sources());
  for (Index v = 0; v < ssize(all); ++v) all[v] = layout.view_name(v);
  return all;
}

const Vector& Model::weights() const { return parts_->weights(); }
const Vector& Model::source_weights() const {
  static const Vector none;
  return is_lfdm(parts_->predictor.fusion()) ? none : parts_->predictor.fusion().source_weights;
}
Vector Model::intercepts() const { return parts_->predictor.fusion().intercepts(); }
double Model::temperature() const { return parts_->predictor.fusion().temperature; }
double Model::nu() const { return parts_->predictor.fusion().nu; }
double Model::max_deviation() const { return parts_->predictor.fusion().max_deviation; }
std::string Model::plan() const {
  const Metadata& metadata = parts_->predictor.model().metadata;
  return metadata.contains("plan") ? metadata.at("plan") : "";
}
const Report& Model::report() const { return parts_->predictor.fusion().report; }

}  // namespace lindep
