#include "api/model.hpp"

#include <cmath>

#include "api/input.hpp"
#include "format/file.hpp"

namespace lindep {

struct Model::Parts {
  Predictor predictor;
  Names names;
  format::Notes notes;
};

Model ModelFactory::make(format::Saved saved) {
  Fusion& fusion = saved.fusion;
  if (fusion.densities) fusion.report.n_fallbacks = fusion.densities->n_fallbacks;
  return Model(std::make_shared<Model::Parts>(
      Model::Parts{Predictor(std::move(fusion)), std::move(saved.names), std::move(saved.notes)}));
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
  return format::encode(parts_->predictor.fusion(), parts_->names, parts_->notes);
}

void Model::scores(const MatrixView& x, double* out, const Control& control) const {
  const Predictor& predictor = parts_->predictor;
  require(out != nullptr || x.rows == 0, "the output buffer is null");
  predictor.check_width(x);
  predictor.fusion().densities ? check_features(x) : check_probabilities(x, n_classes());
  if (control.n_threads == 1 && !control.progress) return predictor.scores(x, out);
  Team team = team_for(control);
  team.announce("predict", 0);
  predictor.scores(x, out, team);
}

void Model::probabilities(const MatrixView& x, double* out, const Control& control) const {
  scores(x, out, control);
  for (Index i = 0; i < x.rows; ++i) {
    const std::span row(out + i * n_classes(), n_classes());
    const double top = std::ranges::max(row);
    double total = 0;
    for (double& value : row) total += value = std::exp((value - top) / temperature());
    for (double& value : row) value /= total;
  }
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
Vector Model::intercepts() const { return parts_->predictor.fusion().intercepts(); }
double Model::temperature() const { return parts_->predictor.fusion().temperature; }
const Report& Model::report() const { return parts_->predictor.fusion().report; }

}  // namespace lindep
