// A fitted model: a list of sources, one fusion of them, and the layout of their input.
//
//     score[l] = sum over sources k of weights[l, k] source_weights[k] p[k, l]
//                + temperature * (log_priors[l] + offsets[l])
//
// The label has the largest score, and the probabilities are softmax(score / temperature).
#pragma once

#include <map>

#include "lindep/options.hpp"
#include "model/held_out.hpp"
#include "model/outputs/reweighting.hpp"
#include "model/ranges.hpp"
#include "model/sources.hpp"

namespace lindep {

struct Fusion {
  std::vector<std::shared_ptr<const Sources>> sources;  ///< At least one set.
  Index n_classes = 0;
  Link link = Link::linear;
  Vector weights;         ///< Classes by sources, set after set.
  Vector log_priors;      ///< log(L * share) of each class.
  Vector offsets;         ///< One for each class, or none for zeros.
  Vector source_weights;  ///< One for each source, or none for ones.
  double temperature = 1;
  double margin = 0;
  double nu = 0;
  double max_deviation = 0;
  bool signed_weights = false;
  Report report;

  // What a row gets that lacks sources. Without them, as before version 4, the rest keep their
  // weights.
  Reweighting reweighting;  ///< For a blend.
  struct Fallback {
    Vector weights{};  ///< By set of sources: each one's under the calibrated sum rule.
    double usual = 0;  ///< The share of the importance that the training rows lacked.
  } fallback;          ///< For LFDM.

  /// With equal weights and priors, for sources that are wanted for their own probabilities.
  static Fusion sum_rule(std::vector<std::shared_ptr<const Sources>> sources, Index n_classes) {
    Fusion fusion;
    for (const auto& set : sources)
      fusion.weights.resize(ssize(fusion.weights) + set->size() * n_classes, 1.0);
    fusion.sources = std::move(sources);
    fusion.n_classes = n_classes;
    fusion.log_priors.resize(n_classes);
    return fusion;
  }

  [[nodiscard]] Index n_sources() const { return ssize(weights) / n_classes; }

  /// What multiplies a source's score for a class.
  [[nodiscard]] double factor(Index label, Index source) const {
    return weights[label * n_sources() + source] *
           (source_weights.empty() ? 1 : source_weights[source]);
  }

  /// Those of some consecutive sources, in a line of `width` for each.
  [[nodiscard]] Vector factors(Index first, Index count, Index width) const {
    Vector lines(count * width);
    for (Index l = 0; l < n_classes; ++l) {
      for (Index k = 0; k < count; ++k) lines[k * width + l] = factor(l, first + k);
    }
    return lines;
  }

  [[nodiscard]] Vector intercepts() const {
    Vector all = log_priors;
    for (Index l = 0; l < ssize(offsets); ++l) all[l] += offsets[l];
    for (double& intercept : all) intercept *= temperature;
    return all;
  }

  /// The first set of sources, if it is of this kind; otherwise null.
  template <class Kind>
  [[nodiscard]] const Kind* sources_as() const {
    return dynamic_cast<const Kind*>(sources.front().get());
  }
};

/// Text by key, which prediction never reads.
using Metadata = std::map<std::string, std::string>;

/// Each input's share, without those that have none.
struct Importances {
  /// From a share for each input.
  static Importances of(Values all);
  [[nodiscard]] Vector all() const;

  /// From shares of the columns that a layout reads to shares of its inputs.
  [[nodiscard]] Importances among(const Layout& layout) const;

  [[nodiscard]] bool empty() const { return n_inputs == 0; }

  Index n_inputs = 0;
  Indices columns{};
  Vector shares{};
};

struct FittedModel {
  Fusion fusion;
  Layout layout;
  Importances importances{};
  Metadata metadata{};
  Ranges ranges{};
  HeldOutQuantiles held_out{};
  Vector held_out_lines{};  ///< During a blend's fit, its samples' held-out probabilities.

  /// Throws unless the parts agree with each other.
  void check() const;
};

}  // namespace lindep
