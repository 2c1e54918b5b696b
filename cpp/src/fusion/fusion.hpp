// A fitted model: a list of sources, and one fusion of them.
//
//     score[l] = sum over sources k of weights[l, k] source_weights[k] p[k, l]
//                + temperature * (log_priors[l] + offsets[l])
//
// The label has the largest score, and the probabilities are softmax(score / temperature).
#pragma once

#include "lindep/options.hpp"
#include "sources/density/feature_sources.hpp"

namespace lindep {

struct Pool;

struct Fusion {
  /// If there is one, it reads the input, and the sources read its members' probabilities.
  std::shared_ptr<const Pool> pool;
  std::vector<std::shared_ptr<const Sources>> sources;  ///< At least one set.
  Index n_classes = 0;
  Link link = Link::linear;
  Vector weights;         ///< Classes by sources, set after set.
  Vector log_priors;      ///< log(L * share) of each class.
  Vector offsets;         ///< One for each class, or none for zeros.
  Vector source_weights;  ///< One for each source, or none for ones.
  Vector importances;     ///< One for each column of the input, or none. They change no score.
  double temperature = 1;
  double margin = 0;
  double nu = 0;
  double max_deviation = 0;
  bool signed_weights = false;
  Report report;

  [[nodiscard]] Index n_sources() const { return ssize(weights) / n_classes; }
  [[nodiscard]] Index n_inputs() const;

  /// What multiplies a source's score for a class.
  [[nodiscard]] double factor(Index label, Index source) const {
    return weights[label * n_sources() + source] *
           (source_weights.empty() ? 1 : source_weights[source]);
  }

  [[nodiscard]] Vector intercepts() const {
    Vector all = log_priors;
    for (Index l = 0; l < ssize(offsets); ++l) all[l] += offsets[l];
    for (double& intercept : all) intercept *= temperature;
    return all;
  }

  /// LFDM's densities; null for any other model.
  [[nodiscard]] std::shared_ptr<const Densities> densities() const {
    const auto* features = dynamic_cast<const FeatureSources*>(sources.front().get());
    return features != nullptr ? features->densities() : nullptr;
  }
};

}  // namespace lindep
