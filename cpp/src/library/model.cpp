#include "library/model.hpp"

#include "format/file.hpp"
#include "fusion/predictor.hpp"
#include "library/input.hpp"
#include "library/serial_blas.hpp"

namespace lindep {

namespace {

void check_prediction(const Model& model, const MatrixView& x, const double* out) {
  require(out != nullptr || x.rows == 0, "the output buffer is null");
  if (x.columns == model.n_inputs()) check_features(x);  // The predictor refuses any other width.
}

// Only kernel members call BLAS when they predict.
std::optional<SerialBlas> hold_blas(const Predictor& predictor) {
  return predictor.fusion().pool ? std::make_optional<SerialBlas>() : std::nullopt;
}

}  // namespace

struct Model::Parts {
  Predictor predictor;
  Names names;
  format::Metadata metadata;
};

Model ModelFactory::make(format::Saved saved) {
  return Model(std::make_shared<Model::Parts>(Model::Parts{
      Predictor(std::move(saved.fusion)), std::move(saved.names), std::move(saved.metadata)}));
}

Model::Model(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

Model Model::load(const std::filesystem::path& path) { return from_bytes(format::read_file(path)); }

Model Model::from_bytes(std::string_view bytes) {
  return ModelFactory::make(format::decode_model(bytes));
}

void Model::save(const std::filesystem::path& path) const {
  format::replace_file(path, to_bytes());
}

std::string Model::to_bytes() const {
  return format::encode(parts_->predictor.fusion(), parts_->names, parts_->metadata);
}

void Model::scores(const MatrixView& x, double* out, const Control& control) const {
  check_prediction(*this, x, out);
  const auto serial = hold_blas(parts_->predictor);
  Team team(control);
  parts_->predictor.scores(x, out, team);
}

void Model::probabilities(const MatrixView& x, double* out, const Control& control) const {
  check_prediction(*this, x, out);
  const auto serial = hold_blas(parts_->predictor);
  Team team(control);
  parts_->predictor.probabilities(x, out, team);
}

void Model::log_likelihood_ratios(const MatrixView& x, double* out, const Control& control) const {
  check_prediction(*this, x, out);
  const auto serial = hold_blas(parts_->predictor);
  Team team(control);
  parts_->predictor.log_likelihood_ratios(x, out, team);
}

std::vector<Label> Model::predict(const MatrixView& x, const Control& control) const {
  Vector all = new_output(x, n_classes(), sizeof(Label));
  scores(x, all.data(), control);
  std::vector<Label> labels;
  labels.reserve(x.rows);
  for (Index i = 0; i < x.rows; ++i) labels.push_back(best_label(&all[i * n_classes()]));
  return labels;
}

const Label& Model::best_label(const double* scores) const {
  require(scores != nullptr, "the scores are null");
  return parts_->names.labels[std::max_element(scores, scores + n_classes()) - scores];
}

Index Model::n_classes() const { return parts_->predictor.fusion().n_classes; }
Index Model::n_sources() const { return parts_->predictor.fusion().n_sources(); }
Index Model::n_inputs() const { return parts_->predictor.fusion().n_inputs(); }
const Names& Model::names() const { return parts_->names; }
const Vector& Model::weights() const { return parts_->predictor.fusion().weights; }
const Vector& Model::source_weights() const { return parts_->predictor.fusion().source_weights; }
Vector Model::intercepts() const { return parts_->predictor.fusion().intercepts(); }
double Model::temperature() const { return parts_->predictor.fusion().temperature; }
const Report& Model::report() const { return parts_->predictor.fusion().report; }

}  // namespace lindep
