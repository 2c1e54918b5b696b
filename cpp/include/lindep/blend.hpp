// What a blend is told of each model's outputs. `fit_blend` is in lindep/fit.hpp.
#pragma once

#include <cstdint>
#include <optional>

namespace lindep {

enum class OutputKind : std::uint8_t {
  automatic,      ///< Probabilities, logits or scores, as the training rows suggest.
  probabilities,  ///< They may be rounded.
  logits,         ///< Or log probabilities. They count as their log softmax does.
  scores,         ///< On any scale, higher for the likelier class. Counts of votes too.
  distances,      ///< Likewise, but lower.
  labels,         ///< One column, with the position of a class.
};

struct Output {
  OutputKind kind = OutputKind::automatic;
  /// For two classes, a source may have one column: this is the position, 0 or 1, of its class.
  std::optional<int> only_class = std::nullopt;
  std::optional<double> weight = std::nullopt;  ///< Fitted if empty.
};

}  // namespace lindep
