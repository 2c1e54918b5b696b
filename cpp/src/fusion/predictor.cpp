#include "fusion/predictor.hpp"

#include <cmath>

#include "base/memory.hpp"
#include "sources/kernel/pool.hpp"
#include "sources/scores.hpp"

namespace lindep {

Predictor::Predictor(Fusion fusion)
    : fusion_(std::move(fusion)), intercepts_(fusion_.intercepts()) {
  const Index width = line_width(fusion_.n_classes);
  Index first = 0;
  for (const auto& sources : fusion_.sources) {
    const Index size = sources->size();
    Vector lines(size * width);
    for (Index l = 0; l < fusion_.n_classes; ++l) {
      for (Index k = 0; k < size; ++k) lines[k * width + l] = fusion_.factor(l, first + k);
    }
    sums_.push_back(sources->weighted(std::move(lines)));
    first += size;
  }
}

void Predictor::check(const MatrixView& x) const {
  require(x.columns == fusion_.n_inputs(), "X has ", x.columns,
          " columns, but the model was fitted on ", fusion_.n_inputs());
}

MatrixView Predictor::input_of_sources(const MatrixView& x, Vector& storage, Team& team) const {
  check(x);
  if (!fusion_.pool) {
    for (const auto& sources : fusion_.sources) sources->check(x);
    return x;
  }
  const Index width = fusion_.n_sources() * fusion_.n_classes;
  require_memory(static_cast<double>(x.rows * width) * sizeof(double), "The members' probabilities",
                 "Pass fewer rows at a time.");
  storage.resize(x.rows * width);
  fusion_.pool->probabilities(x, storage.data(), team);
  const MatrixView probabilities = row_major(storage.data(), x.rows, width);
  for (const auto& sources : fusion_.sources) sources->check(probabilities);
  return probabilities;
}

void Predictor::scores(const MatrixView& given, double* out, Team& team) const {
  Vector storage;
  const MatrixView x = input_of_sources(given, storage, team);
  team.announce("predict", 0);
  for (Index i = 0; i < x.rows; ++i) std::ranges::copy(intercepts_, out + i * fusion_.n_classes);
  for (const auto& sum : sums_) sum->add(x, out, team);
}

void Predictor::probabilities(const MatrixView& x, double* out, Team& team) const {
  scores(x, out, team);
  for (Index i = 0; i < x.rows; ++i) {
    const std::span row(out + i * fusion_.n_classes, fusion_.n_classes);
    const double top = std::ranges::max(row);
    double total = 0;
    for (double& value : row) total += value = std::exp((value - top) / fusion_.temperature);
    for (double& value : row) value /= total;
  }
}

void Predictor::log_likelihood_ratios(const MatrixView& x, double* out, Team& team) const {
  require(fusion_.n_classes == 2, "a likelihood ratio needs two classes, but there are ",
          fusion_.n_classes);
  validate_structure(x);
  Vector both(2 * x.rows);
  scores(x, both.data(), team);
  const double prior = fusion_.log_priors[1] - fusion_.log_priors[0];
  for (Index i = 0; i < x.rows; ++i)
    out[i] = (both[2 * i + 1] - both[2 * i]) / fusion_.temperature - prior;
}

void Predictor::contributions(const MatrixView& given, double* out, Team& team) const {
  Vector storage;
  const MatrixView x = input_of_sources(given, storage, team);
  const Index n_classes = fusion_.n_classes;
  const Index n_sources = fusion_.n_sources();
  Index first = 0;
  for (const auto& sources : fusion_.sources) {
    const Index size = sources->size();
    Vector own(size < n_sources ? x.rows * size * n_classes : 0);  // A lone set writes in place.
    double* scores = size < n_sources ? own.data() : out;
    sources->write_scores(x, scores, team);
    for (Index i = 0; i < x.rows; ++i) {
      for (Index k = first; k < first + size; ++k) {
        for (Index l = 0; l < n_classes; ++l)
          out[(i * n_sources + k) * n_classes + l] = *scores++ * fusion_.factor(l, k);
      }
    }
    first += size;
  }
}

}  // namespace lindep
