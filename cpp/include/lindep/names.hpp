// What a model's classes and inputs are called. Names are saved with it, and change no score.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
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

/// The levels of each categorical column, strictly ascending. A level's code is its position.
using Levels = std::map<std::int32_t, std::vector<std::string>>;

/// A column of dates holds the seconds since 1970-01-01 00:00 UTC, and one of durations seconds.
enum class Time : std::uint8_t { date, duration };

/// All but `labels` may be empty.
struct Names {
  std::vector<Label> labels;  ///< One per class: distinct, and all of one type.
  /// One per feature (LFDM), classifier (LCDM, a blend) or member (the default model).
  std::vector<std::string> sources;
  std::vector<View> views;  ///< If there are any, they cover every feature that is read.
  Levels levels = {};       ///< By the column of the input.
  std::vector<std::string> inputs = {};     ///< One per column, if the model reads features.
  std::map<std::int32_t, Time> times = {};  ///< By the column of the input.
};

/// The number to put in a categorical column for a level. It is NaN, which marks a missing value,
/// for a level that the fit did not see. Throws std::invalid_argument if the column has no levels.
double level_code(const Names& names, std::int32_t column, std::string_view level);

}  // namespace lindep
