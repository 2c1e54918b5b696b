#include "library/model.hpp"

#include "base/memory.hpp"
#include "library/input.hpp"
#include "model/densities/feature_sources.hpp"
#include "model/file/file.hpp"
#include "model/file/model.hpp"
#include "model/predictor.hpp"

namespace lindep {

namespace {

void check_prediction(const MatrixView& x, const void* out) {
  require(out != nullptr || x.rows == 0, "the output buffer is null");
  check_features(x);
}

}  // namespace

struct Model::Parts {
  // LFDM is shown with a source for every input, and zero weights for those that it does not read.
  explicit Parts(FittedModel model) : predictor(std::move(model)) {
    const Fusion& fusion = predictor.fusion();
    const Layout& layout = predictor.model().layout;
    if (fusion.sources_as<FeatureSources>() == nullptr) return;
    if (!layout.names.inputs.empty()) (names = layout.names)->sources = layout.names.inputs;
    if (fusion.n_sources() == layout.n_inputs) return;
    require_memory(static_cast<double>(fusion.n_classes * layout.n_inputs * sizeof(double)),
                   "Loading the model", "Free some memory first.");
    weights.emplace(fusion.n_classes * layout.n_inputs);
    for (Index e = 0, k = 0; e < ssize(fusion.weights); ++e, k = e % fusion.n_sources())
      (*weights)[e / fusion.n_sources() * layout.n_inputs + layout.columns[k]] = fusion.weights[e];
  }

  Predictor predictor;
  std::optional<Names> names;
  std::optional<Vector> weights;
};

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

void Model::scores(const MatrixView& x, double* out, const Control& control) const {
  check_prediction(x, out);
  Team team(control);
  parts_->predictor.scores({x}, out, team);
}

void Model::probabilities(const MatrixView& x, double* out, const Control& control) const {
  check_prediction(x, out);
  Team team(control);
  parts_->predictor.probabilities({x}, out, team);
}

void Model::log_likelihood_ratios(const MatrixView& x, double* out, const Control& control) const {
  check_prediction(x, out);
  Team team(control);
  parts_->predictor.log_likelihood_ratios({x}, out, team);
}

std::vector<Label> Model::predict(const MatrixView& x, const Control& control) const {
  check_features(x);
  require_memory(static_cast<double>(x.rows) * (sizeof(Label) + 4), "The result",
                 "Pass fewer rows at a time.");
  Team team(control);
  Indices places(x.rows);
  parts_->predictor.labels({x}, places.data(), team);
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
const Vector& Model::weights() const {
  return parts_->weights ? *parts_->weights : parts_->predictor.fusion().weights;
}
const Vector& Model::source_weights() const { return parts_->predictor.fusion().source_weights; }
Vector Model::intercepts() const { return parts_->predictor.fusion().intercepts(); }
double Model::temperature() const { return parts_->predictor.fusion().temperature; }
const Report& Model::report() const { return parts_->predictor.fusion().report; }

}  // namespace lindep
