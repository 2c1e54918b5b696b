// What a model's classes and inputs are called. Names are saved with it, and change no score.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace lindep {

/// All text is UTF-8.
using Label = std::variant<std::int64_t, std::uint64_t, double, bool, std::string>;

/// For people to read: "7", "0.5", "true", or the text itself.
std::string to_string(const Label& label);

/// A named set of features. Views may overlap.
struct View {
  std::string name;
  std::vector<std::int32_t> columns;
};

/// `sources` and `views` may be empty.
struct Names {
  std::vector<Label> labels;         ///< One per class: distinct, and all of one type.
  std::vector<std::string> sources;  ///< One per feature (LFDM) or classifier (LCDM).
  std::vector<View> views;           ///< LFDM only. They cover every feature that the model reads.
};

}  // namespace lindep
