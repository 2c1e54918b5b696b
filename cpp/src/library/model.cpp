#include "library/model.hpp"

#include "base/memory.hpp"
#include "library/input.hpp"
#include "model/densities/feature_sources.hpp"
#include "model/file/file.hpp"
#include "model/file/model.hpp"
#include "model/outputs/outputs.hpp"
#include "model/predictor.hpp"

namespace lindep {

namespace {

// What a call has of its own if it is given no scratch space: enough for the models without
// kernels.
constexpr Index kStackBytes = Index{64} * 1024;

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
  // LFDM is shown with a source for every input, and zero weights for those that it does not read.
  explicit Parts(FittedModel model) : predictor(std::move(model)) {
    const Fusion& fusion = predictor.fusion();
    const Layout& layout = predictor.model().layout;
    if (const auto* outputs = fusion.sources_as<Outputs>())
      names = with_columns(layout.names, *outputs);
    if (fusion.sources_as<FeatureSources>() == nullptr) return;
    if (!layout.names.inputs.empty()) (names = layout.names)->sources = layout.names.inputs;
    if (fusion.n_sources() == layout.n_inputs) return;
    require_memory(static_cast<double>(fusion.n_classes * layout.n_inputs * sizeof(double)),
                   "Loading the model", "Free some memory first.");
    weights.emplace(fusion.n_classes * layout.n_inputs);
    for (Index e = 0, k = 0; e < ssize(fusion.weights); ++e, k = e % fusion.n_sources())
      (*weights)[e / fusion.n_sources() * layout.n_inputs + layout.columns[k]] = fusion.weights[e];
  }

  template <class T>
  void predict(void (Predictor::*method)(const Input&, T*, Team&) const, const MatrixView& x,
               T* out, const Control& control) const {
    require(out != nullptr || x.rows == 0, "the output buffer is null");
    check_features(x);
    const auto run = [&](std::span<std::byte> memory) {
      Arena arena(memory);
      Team team(control, &arena);
      (predictor.*method)({x}, out, team);
    };
    if (control.scratch == nullptr) return with_stack_memory(run);
    run(std::as_writable_bytes(std::span(control.scratch->lines_)));
  }

  Predictor predictor;
  std::optional<Names> names;
  std::optional<Vector> weights;
};

// What a row takes from the arena depends on its storage but not on its values, so a trial of each
// storage measures it. The margin is for the line of scores that a label or a ratio comes from.
Scratch::Scratch(const Model& model) {
  const Predictor& predictor = model.parts_->predictor;
  Arena arena;
  Team team({}, &arena);
  Vector scores(model.n_classes());
  const double missing = NAN;
  predictor.scores({{1, model.n_inputs(), Dense<double>{&missing, 0, 0}}}, scores.data(), team);
  if (const Indices starts{0, 0}; predictor.reads_features()) {
    predictor.scores({csr(&missing, starts.data(), starts.data(), 1, model.n_inputs())},
                     scores.data(), team);
  }
  lines_.resize(ceil_div(arena.most_taken() + ssize(scores) * Index{sizeof(double)}, 64));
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
  Indices places(x.rows);
  label_positions(x, places.data(), control);
  return gather(names().labels, places);
}

const Label& Model::best_label(const double* scores) const {
  require(scores != nullptr, "the scores are null");
  return names().labels[std::max_element(scores, scores + n_classes()) - scores];
}

Index Model::n_classes() const { return parts_->predictor.fusion().n_classes; }
Index Model::n_sources() const { return ssize(weights()) / n_classes(); }
Index Model::n_inputs() const { return parts_->predictor.model().layout.n_inputs; }
const Names& Model::names() const {
  return parts_->names ? *parts_->names : parts_->predictor.model().layout.names;
}
const Indices& Model::columns_read() const { return parts_->predictor.model().layout.columns; }

std::vector<std::string> Model::view_names() const {
  const Layout& layout = parts_->predictor.model().layout;
  const bool has_views = parts_->predictor.reads_features();
  if (!has_views && !layout.names.sources.empty()) return layout.names.sources;
  std::vector<std::string> all(has_views ? layout.n_views() : n_sources());
  for (Index v = 0; v < ssize(all); ++v) all[v] = layout.view_name(v);
  return all;
}

const Vector& Model::weights() const {
  return parts_->weights ? *parts_->weights : parts_->predictor.fusion().weights;
}
const Vector& Model::source_weights() const { return parts_->predictor.fusion().source_weights; }
Vector Model::intercepts() const { return parts_->predictor.fusion().intercepts(); }
double Model::temperature() const { return parts_->predictor.fusion().temperature; }
const Report& Model::report() const { return parts_->predictor.fusion().report; }

}  // namespace lindep
